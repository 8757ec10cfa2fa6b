"""Records and finds the changes that endpoints have been seen to go through."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import OUTSIDE, Outcome
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import messages
from dashboard.mirror.endpoints.models import ChangeKind, Endpoint, EndpointChange

_OLDEST_FIRST = sa.select(EndpointChange).order_by(EndpointChange.id)
_MADE_OUTSIDE = _OLDEST_FIRST.join(Endpoint, Endpoint.id == EndpointChange.endpoint_id).where(
    Endpoint.connection_id == sa.bindparam("connection"),
    EndpointChange.outside,
    EndpointChange.id > sa.bindparam("after"),
)
_DEACTIVATIONS = _OLDEST_FIRST.where(
    EndpointChange.kind == ChangeKind.DEACTIVATED,
    EndpointChange.endpoint_id.in_(sa.bindparam("endpoints", expanding=True)),
    EndpointChange.seen_at >= sa.bindparam("since"),
)


def record(endpoint: Endpoint, kind: ChangeKind, *, outside: bool) -> None:
    """Store a change. The caller holds the connection's lock, so its changes commit in order of id."""
    db.session.add(EndpointChange(endpoint=endpoint, kind=kind, outside=outside, seen_at=clock.now()))
    if outside:  # The ledger audits our own.
        audit.record(
            OUTSIDE,
            kind,
            endpoint.provider_id,
            outcome=Outcome.OBSERVED,
            detail=messages.status_seen(endpoint.label, endpoint.status),
            connection_id=endpoint.connection_id,
        )


def made_outside(connection: Connection, after_id: int) -> list[EndpointChange]:
    """The changes after that one which Hookwatch did not make, oldest first."""
    return list(db.session.scalars(_MADE_OUTSIDE, {"connection": connection.id, "after": after_id}))


def deactivations(endpoints: Collection[Endpoint], since: datetime) -> list[EndpointChange]:
    """Whoever made them, oldest first."""
    return list(
        db.session.scalars(_DEACTIVATIONS, {"endpoints": [each.id for each in endpoints], "since": since})
    )


def deactivated_outside_at(endpoint: Endpoint) -> datetime | None:
    """When sync first saw that someone else had deactivated it."""
    first = sa.select(sa.func.min(EndpointChange.seen_at))
    return db.session.scalar(
        first.filter_by(endpoint_id=endpoint.id, kind=ChangeKind.DEACTIVATED, outside=True)
    )
