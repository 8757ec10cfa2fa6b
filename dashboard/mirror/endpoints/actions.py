"""Writes what the provider says of its endpoints, and notices the changes that Hookwatch did not make."""

from datetime import datetime
from typing import NamedTuple

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.ledger import actions as ledger
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import changes, queries, suspensions
from dashboard.mirror.endpoints.models import ChangeKind, Endpoint, host_and_path
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus, RemoteEndpoint

CHANGES = {
    EndpointStatus.ACTIVE: ChangeKind.REACTIVATED,
    EndpointStatus.INACTIVE: ChangeKind.DEACTIVATED,
    EndpointStatus.SUSPENDED: ChangeKind.SUSPENDED,
    EndpointStatus.UNKNOWN: ChangeKind.BECAME_UNKNOWN,
}
CALLS = {
    ChangeKind.REGISTERED: Kind.REGISTER,
    ChangeKind.DEACTIVATED: Kind.DEACTIVATE,
    ChangeKind.REACTIVATED: Kind.REACTIVATE,
}
"""The call of ours that can explain each change."""


class KnownStatuses(NamedTuple):
    at: datetime
    statuses: dict[str, EndpointStatus]


def statuses(connection: Connection) -> KnownStatuses:
    return KnownStatuses(
        clock.now(), {each.provider_id: each.status for each in queries.list_endpoints(connection)}
    )


def store(
    connection: Connection, listed: list[RemoteEndpoint], *, before: KnownStatuses, first_import: bool
) -> int:
    """Store the provider's list, and return how many endpoints changed.

    `before` holds the statuses from before the list was asked for. One that has moved since is newer
    than the list, and stays.
    """
    lock(Connection, connection.id)
    known = {endpoint.provider_id: endpoint for endpoint in queries.list_endpoints(connection)}
    unsettled = operations.unsettled(connection.id, *CALLS.values())
    changed = 0
    for remote in [*listed, *_unlisted(connection, known, listed)]:
        if (endpoint := known.get(remote.id)) is None:
            known[remote.id] = endpoint = _add(connection, remote)
            suspensions.see(endpoint, remote.status, before.at)
            kind = ChangeKind.REGISTERED
        elif _update(endpoint, remote, before):
            kind = CHANGES[remote.status]
        else:
            continue
        changed += 1
        ours = _settle(endpoint, kind, unsettled)
        if ours or not (first_import and kind is ChangeKind.REGISTERED):
            changes.record(endpoint, kind, outside=not ours)
    return changed


def store_registered(connection: Connection, remote: RemoteEndpoint) -> Endpoint:
    """Store the endpoint that a call of ours has made, unless sync saw it first."""
    lock(Connection, connection.id)
    if (endpoint := queries.find(connection, remote.id)) is None:
        endpoint = _add(connection, remote)
        changes.record(endpoint, ChangeKind.REGISTERED, outside=False)
    return endpoint


def store_status(endpoint: Endpoint, status: EndpointStatus, asked_at: datetime) -> None:
    """Store the status that a call of ours has set."""
    lock(Connection, endpoint.connection_id)
    if endpoint.status is not status:
        changes.record(endpoint, CHANGES[status], outside=False)
    suspensions.see(endpoint, status, asked_at)


def _add(connection: Connection, remote: RemoteEndpoint) -> Endpoint:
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


def _update(endpoint: Endpoint, remote: RemoteEndpoint, before: KnownStatuses) -> bool:
    """Returns whether its status changed."""
    endpoint.url, endpoint.created_at = remote.url, remote.created_at
    endpoint.event_types = remote.event_types
    status = endpoint.status
    if status is before.statuses.get(remote.id):
        suspensions.see(endpoint, remote.status, before.at)
    return endpoint.status is not status


def _settle(endpoint: Endpoint, kind: ChangeKind, unsettled: list[Operation]) -> bool:
    """Settle the call of ours, still without a reply, that explains a change. Returns whether there was one."""
    registered = kind is ChangeKind.REGISTERED
    target = host_and_path(endpoint.url) if registered else endpoint.provider_id
    ours = next((each for each in unsettled if (each.kind, each.target) == (CALLS.get(kind), target)), None)
    if ours:
        unsettled.remove(ours)
        ledger.succeed(ours, endpoint.provider_id if registered else None, by_looking=True)
    return ours is not None
