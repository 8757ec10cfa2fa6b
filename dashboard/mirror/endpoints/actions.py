"""Writes what the provider says of its endpoints, and notices the changes that Hookwatch did not make."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import OUTSIDE, Outcome
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.ledger import actions as ledger
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries, suspensions
from dashboard.mirror.endpoints.models import Endpoint, host_and_path
from dashboard.providers.protocol import Capability
from dashboard.providers.values import EndpointStatus, RemoteEndpoint

CHANGES = {
    EndpointStatus.ACTIVE: Kind.REACTIVATE,
    EndpointStatus.INACTIVE: Kind.DEACTIVATE,
    EndpointStatus.SUSPENDED: "endpoint.suspend",
    EndpointStatus.UNKNOWN: "endpoint.change_status",
}
CAPTURE_SLOT = "capture "
"""Starts the slot of a registration of Hookwatch's own, so that sync knows the endpoint if the reply is lost."""


class Snapshot(NamedTuple):
    at: datetime
    statuses: dict[str, EndpointStatus]


def statuses(connection: Connection) -> Snapshot:
    return Snapshot(
        clock.now(), {each.provider_id: each.status for each in queries.list_endpoints(connection)}
    )


def store(
    connection: Connection, listed: list[RemoteEndpoint], *, before: Snapshot, first_import: bool
) -> int:
    """Returns how many changed.

    `before` holds the statuses from before the list was asked for. One that has moved since is newer
    than the list, and stays.
    """
    lock(Connection, connection.id)
    known = {endpoint.provider_id: endpoint for endpoint in queries.list_endpoints(connection)}
    unsettled = operations.unsettled(connection.id, Kind.REGISTER, Kind.DEACTIVATE, Kind.REACTIVATE)
    changed = 0
    for remote in [*listed, *_unlisted(connection, known, listed)]:
        if (endpoint := known.get(remote.id)) is None:
            known[remote.id] = endpoint = add(connection, remote)
            suspensions.see(endpoint, remote.status, before.at)
            changed += 1
            if not _settle(endpoint, Kind.REGISTER, unsettled) and not first_import:
                _note_outside_change(endpoint, Kind.REGISTER)
        elif _update(endpoint, remote, before):
            changed += 1
            if not _settle(endpoint, CHANGES[remote.status], unsettled):
                _note_outside_change(endpoint, CHANGES[remote.status])
    db.session.commit()
    return changed


def add(connection: Connection, remote: RemoteEndpoint) -> Endpoint:
    """The endpoint with that id, added if it is new. The caller holds the connection's lock."""
    endpoint = db.session.scalar(
        sa.select(Endpoint).filter_by(connection_id=connection.id, provider_id=remote.id)
    )
    if endpoint is None:
        endpoint = Endpoint(
            connection_id=connection.id,
            provider_id=remote.id,
            url=remote.url,
            status=remote.status,
            event_types=remote.event_types,
            created_at=remote.created_at,
            first_seen_at=clock.now(),
            seen_active_at=clock.now() if remote.status is EndpointStatus.ACTIVE else None,
        )
        db.session.add(endpoint)
        db.session.flush()
    return endpoint


def _unlisted(
    connection: Connection, known: dict[str, Endpoint], listed: list[RemoteEndpoint]
) -> list[RemoteEndpoint]:
    """With no deliveries to judge an endpoint by, one that has left the list must not go on looking active."""
    gone = set() if connection.can(Capability.HISTORY) else known.keys() - {remote.id for remote in listed}
    return [
        RemoteEndpoint(each.provider_id, each.url, EndpointStatus.UNKNOWN, each.created_at, each.event_types)
        for each in known.values()
        if each.provider_id in gone
    ]


def _update(endpoint: Endpoint, remote: RemoteEndpoint, before: Snapshot) -> bool:
    """Returns whether its status changed."""
    endpoint.url, endpoint.created_at = remote.url, remote.created_at
    endpoint.event_types = remote.event_types
    status = endpoint.status
    if status is before.statuses.get(remote.id):
        suspensions.see(endpoint, remote.status, before.at)
    return endpoint.status is not status


def _settle(endpoint: Endpoint, action: str, unsettled: list[Operation]) -> bool:
    """Returns whether the change is the outcome of a call of ours whose reply is missing."""
    registered = action == Kind.REGISTER
    target = host_and_path(endpoint.url) if registered else endpoint.provider_id
    ours = next((each for each in unsettled if (each.kind, each.target) == (action, target)), None)
    if ours:
        unsettled.remove(ours)
        endpoint.is_capture |= registered and ours.dedupe_key.startswith(CAPTURE_SLOT)
        ledger.succeed(ours, endpoint.provider_id if registered else None, by_looking=True)
    return ours is not None


def _note_outside_change(endpoint: Endpoint, action: str) -> None:
    audit.record(
        OUTSIDE,
        action,
        endpoint.provider_id,
        outcome=Outcome.OBSERVED,
        detail=f"{endpoint.label} is {endpoint.status}.",
        connection_id=endpoint.connection_id,
    )
