"""Tidies up after crashes and abandoned previews. Any process may do it, at any time."""

from contextlib import nullcontext
from datetime import timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.ledger import actions as ledger
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries import chains
from dashboard.mirror.deliveries.models import Delivery
from dashboard.operations.recovery.models import Job, JobState

PREVIEW_LIFETIME = timedelta(hours=24)


def close_overdue_calls() -> None:
    """Of every kind: a call whose process died becomes unknown, and a redelivery's chain unconfirmed."""
    close_calls(operations.overdue())


def close_calls(calls: list[Operation]) -> None:
    for call in calls:
        target = db.session.scalar(
            sa.select(Delivery).filter_by(connection_id=call.connection_id, provider_id=call.target)
        )
        with chains.changing(target) if target else nullcontext():
            ledger.abandon(call)
        db.session.commit()


def drop_old_previews() -> None:
    changed_rows(
        sa.delete(Job).where(Job.state == JobState.PREVIEW, Job.created_at < clock.now() - PREVIEW_LIFETIME)
    )
    db.session.commit()
