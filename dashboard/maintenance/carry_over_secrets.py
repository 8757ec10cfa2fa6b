"""Carries over the rotations and captures since a backup, so that a restore loses no secret."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core import clock
from dashboard.core.database import changed_rows, db, table, upsert
from dashboard.ledger.carry_over import copy_endpoint_calls
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.models import Capture
from dashboard.operations.rotation.models import Cutover


def carry_secrets(replaced: Session) -> None:
    """Rows keep their ids, so this goes before anything else adds an endpoint or a call."""
    _carry_endpoints(replaced)
    copy_endpoint_calls(replaced)
    changed_rows(sa.update(Cutover).values(closed_at=clock.now()))  # An endpoint has one open at a time.
    for model in (Cutover, Capture):
        for row in replaced.execute(table(model).select().order_by("id")).mappings():
            values = dict(row)
            db.session.execute(
                upsert(model).values(values).on_conflict_do_update(index_elements=["id"], set_=values)
            )
    db.session.expire_all()


def _carry_endpoints(replaced: Session) -> None:
    """Those that were given a secret. Sync finds any other that the backup lacks."""
    with_secrets = sa.union(sa.select(Cutover.endpoint_id), sa.select(Capture.endpoint_id))
    for row in replaced.execute(table(Endpoint).select().where(Endpoint.id.in_(with_secrets))).mappings():
        about_secret = {name: row[name] for name in ("secret_set_at", "is_capture")}
        unread = upsert(Endpoint).values({**row, "counted_until": None})
        db.session.execute(unread.on_conflict_do_update(index_elements=["id"], set_=about_secret))
