"""Reads the ledger."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State
from dashboard.ledger.policies import POLICIES

_UNSETTLED = sa.select(Operation).where(
    Operation.connection_id == sa.bindparam("connection"),
    Operation.state.in_(UNSETTLED),
    Operation.kind.in_(sa.bindparam("kinds", expanding=True)),
    Operation.is_active,
)


def holder(connection_id: int, kind: Kind, dedupe_key: str) -> Operation | None:
    return db.session.scalar(
        sa.select(Operation)
        .filter_by(connection_id=connection_id, kind=kind, dedupe_key=dedupe_key)
        .where(Operation.is_active)
    )


def unsettled(connection_id: int, *kinds: Kind) -> list[Operation]:
    return list(db.session.scalars(_UNSETTLED, {"connection": connection_id, "kinds": list(kinds)}))


def in_flight() -> list[Operation]:
    return list(db.session.scalars(sa.select(Operation).filter_by(state=State.IN_FLIGHT)))


def overdue() -> list[Operation]:
    """The calls that have been pending or in flight for longer than their policy allows."""
    late = []
    for kind, policy in POLICIES.items():
        late.append(_stuck(kind, State.IN_FLIGHT, Operation.claimed_at, policy.in_flight_for))
        if policy.pending_for is not None:
            late.append(_stuck(kind, State.PENDING, Operation.created_at, policy.pending_for))
    return list(db.session.scalars(sa.select(Operation).where(sa.or_(*late))))


def _stuck(
    kind: Kind, state: State, since: sa.SQLColumnExpression[datetime | None], limit: timedelta
) -> sa.ColumnElement[bool]:
    """A time in the future is not trusted, and counts as too long ago."""
    recent = since.between(clock.now() - limit, clock.horizon())
    return (Operation.state == state) & (Operation.kind == kind) & ~recent
