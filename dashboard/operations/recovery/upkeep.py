"""Tidies up after crashes and abandoned previews. Any process may do it, at any time."""

from datetime import timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.ledger import crashes
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries import chains
from dashboard.operations.recovery.models import Job, JobState

PREVIEW_LIFETIME = timedelta(hours=24)


def close_overdue_calls() -> None:
    crashes.close_overdue(chains.following)


def close_calls(_calls: list[Operation]) -> None:
    crashes.close_in_flight(chains.following)


def drop_old_previews() -> None:
    changed_rows(
        sa.delete(Job).where(Job.state == JobState.PREVIEW, Job.created_at < clock.now() - PREVIEW_LIFETIME)
    )
    db.session.commit()
