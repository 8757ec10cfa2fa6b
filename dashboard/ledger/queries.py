"""Reads the ledger."""

from datetime import timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State

DEADLINE = timedelta(seconds=90)
"""Longer than a call can take, so an operation still in flight by then has lost its process."""


def holder(connection_id: int, kind: Kind, dedupe_key: str) -> Operation | None:
    return db.session.scalar(
        sa.select(Operation)
        .filter_by(connection_id=connection_id, kind=kind, dedupe_key=dedupe_key)
        .where(Operation.is_active)
    )


def unsettled(connection_id: int, *kinds: Kind) -> list[Operation]:
    return list(
        db.session.scalars(
            sa.select(Operation)
            .filter_by(connection_id=connection_id)
            .where(Operation.state.in_(UNSETTLED), Operation.kind.in_(kinds), Operation.is_active)
        )
    )


def in_flight() -> list[Operation]:
    return list(db.session.scalars(sa.select(Operation).filter_by(state=State.IN_FLIGHT)))


def overdue() -> list[Operation]:
    """Those whose process died, or whose time is in the future. A pending redelivery waits for its job."""
    recent = (clock.now() - DEADLINE, clock.horizon())
    others = [kind for kind in Kind if kind is not Kind.REDELIVER]
    in_flight = (Operation.state == State.IN_FLIGHT) & ~Operation.claimed_at.between(*recent)
    never_sent = (
        (Operation.state == State.PENDING)
        & Operation.kind.in_(others)
        & ~Operation.created_at.between(*recent)
    )
    return list(db.session.scalars(sa.select(Operation).where(in_flight | never_sent)))
