"""Copies into a restored database the calls about endpoints and secrets that were made after its backup."""

from sqlalchemy.orm import Session

from dashboard.core.database import db, table, upsert
from dashboard.ledger.models import Kind, Operation


def copy_endpoint_calls(replaced: Session) -> None:
    """Each keeps its id, since a later call is known by a higher one."""
    about_endpoints = Operation.kind != Kind.REDELIVER
    db.session.execute(table(Operation).update().where(about_endpoints).values(is_active=False))
    for row in replaced.execute(table(Operation).select().where(about_endpoints)).mappings():
        db.session.execute(
            upsert(Operation).values(dict(row)).on_conflict_do_update(index_elements=["id"], set_=dict(row))
        )
