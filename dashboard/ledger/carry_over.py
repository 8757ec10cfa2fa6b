"""Copies into a restored database the calls that were made after its backup."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core.database import db, table, upsert
from dashboard.ledger import queries
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State

_MAY_HAVE_BEEN_SENT = (Operation.kind == Kind.REDELIVER) & Operation.state.in_([State.SUCCEEDED, *UNSETTLED])


def carry_redeliveries(replaced: Session) -> set[tuple[int, str]]:
    """Copy each target's last call that may have been sent. Returns the connection and target of each copy."""
    identity = table(Operation).c["connection_id", "target", "created_at", "state"]
    known = set(db.session.execute(sa.select(*identity).where(_MAY_HAVE_BEEN_SENT)))
    last = (
        sa.select(sa.func.max(Operation.id))
        .where(_MAY_HAVE_BEEN_SENT)
        .group_by(Operation.connection_id, Operation.target)
    )
    targets = set()
    for call in replaced.scalars(sa.select(Operation).where(Operation.id.in_(last))):
        if tuple(getattr(call, column.name) for column in identity) not in known:
            _copy(call)
            targets.add((call.connection_id, call.target))
    return targets


def copy_endpoint_calls(replaced: Session) -> None:
    """Copy the calls about endpoints and secrets. Each keeps its id, since a later call is known by a higher one."""
    about_endpoints = Operation.kind != Kind.REDELIVER
    db.session.execute(table(Operation).update().where(about_endpoints).values(is_active=False))
    for row in replaced.execute(table(Operation).select().where(about_endpoints)).mappings():
        db.session.execute(
            upsert(Operation).values(dict(row)).on_conflict_do_update(index_elements=["id"], set_=dict(row))
        )


def _copy(call: Operation) -> None:
    values = {column.name: getattr(call, column.name) for column in table(Operation).c if column.name != "id"}
    # An override is for one call, and that one is not being carried over.
    values["is_active"] = call.is_active or call.state in UNSETTLED
    if holder := queries.holder(call.connection_id, call.kind, call.dedupe_key):
        db.session.execute(sa.update(Operation).filter_by(id=holder.id).values(values))
    else:
        db.session.execute(sa.insert(Operation).values(values))
