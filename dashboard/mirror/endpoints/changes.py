"""Records and finds the changes that endpoints have been seen to go through."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import OUTSIDE, Outcome
from dashboard.core import clock
from dashboard.core.database import among, db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import messages
from dashboard.mirror.endpoints.models import ChangeKind, Endpoint, EndpointChange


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
    query = sa.select(EndpointChange).join(Endpoint).where(Endpoint.connection_id == connection.id)
    newer = query.where(EndpointChange.outside, EndpointChange.id > after_id)
    return list(db.session.scalars(newer.order_by(EndpointChange.id)))


def deactivations(endpoints: Collection[Endpoint], since: datetime) -> list[EndpointChange]:
    """Whoever made them, oldest first."""
    query = sa.select(EndpointChange).filter_by(kind=ChangeKind.DEACTIVATED)
    recent = query.where(among(EndpointChange.endpoint_id, endpoints), EndpointChange.seen_at >= since)
    return list(db.session.scalars(recent.order_by(EndpointChange.id)))


def deactivated_outside_at(endpoint: Endpoint) -> datetime | None:
    """When sync first saw that someone else had deactivated it."""
    first = sa.select(sa.func.min(EndpointChange.seen_at))
    return db.session.scalar(
        first.filter_by(endpoint_id=endpoint.id, kind=ChangeKind.DEACTIVATED, outside=True)
    )
