"""Asks the provider whether an unsigned delivery id is real, and learns the event's type and time from it."""

import logging
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core import backlogs
from dashboard.core.database import db, to_micros, unindexed
from dashboard.core.leases import Lease, try_lease
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import stale
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.events.merging import merge_copies
from dashboard.mirror.events.models import Capture, Event, Standing
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.protocol import Provider
from dashboard.providers.values import RemoteDelivery

MOST_BY_ID = 10
"""In one round, so that sync keeps most of the budget. The full pass confirms the rest of a burst at once."""
LONGEST_CHAIN = 10

log = logging.getLogger(__name__)


def confirm_all() -> None:
    for connection in connections.everything():
        if any(db.session.scalar(query(connection).limit(1)) for query in (_unchecked, _mirrored)):
            with try_lease(f"confirm:{connection.id}") as lease:
                if lease:
                    _confirm(connection, lease)


def _confirm(connection: Connection, lease: Lease) -> None:
    backlogs.work_through(lambda: _from_the_mirror(connection), lease)
    if connection.archived or connection.refusal:
        return
    try:
        _from_the_provider(connection, lease)
    except ProviderError as error:
        # The sync page reports the provider's trouble, and the next round retries.
        log.debug("%s: events stay unchecked: %s", connection.name, error)


@transaction()
def _from_the_mirror(connection: Connection) -> bool:
    found = db.session.execute(_mirrored(connection).limit(backlogs.BATCH)).all()
    for event, origin_id, event_type, created_at in found:
        _accept(event, origin_id, event_type, created_at)
    _pass_on(connection, [event for event, *_ in found])
    return len(found) == backlogs.BATCH


def _from_the_provider(connection: Connection, lease: Lease) -> None:
    newest = _unchecked(connection).order_by(Event.id.desc()).limit(MOST_BY_ID)
    with provider_for(connection, lease) as provider:
        for event in db.session.scalars(newest).all():
            origin = _origin(provider, event.provider_id)
            with transaction():
                endpoint = event.capture.endpoint
                if origin and endpoint and origin.endpoint_id == endpoint.provider_id:
                    _accept(event, origin.id, origin.event_type, origin.created_at)
                    _pass_on(connection, [event])
                else:
                    event.standing = Standing.DISOWNED


def _origin(provider: Provider, delivery_id: str) -> RemoteDelivery | None:
    """The delivery, or the first of its chain, since a redelivery's own time says nothing about the event."""
    for _ in range(LONGEST_CHAIN):
        try:
            delivery = provider.get_delivery(delivery_id)
        except Rejected as error:
            if error.status not in (400, 403, 404):
                raise
            break
        if not isinstance(delivery, RemoteDelivery):
            break
        if delivery.redelivered_from is None:
            return delivery
        delivery_id = delivery.redelivered_from
    return None


def _accept(event: Event, origin_id: str, event_type: str, created_at: datetime) -> None:
    event.standing, event.origin_id = Standing.CONFIRMED, origin_id
    event.event_type, event.occurred_at = event_type, created_at


def _pass_on(connection: Connection, confirmed: list[Event]) -> None:
    stale.mark(connection.id, (to_micros(event.occurred_at) for event in confirmed))
    merge_copies(confirmed)


def _unchecked(connection: Connection) -> sa.Select[Event]:
    return sa.select(Event).filter_by(connection_id=connection.id, standing=Standing.UNCHECKED)


def _mirrored(connection: Connection) -> sa.Select[Event, str, str, datetime]:
    """The events that the mirror can confirm, with their origins. The API may not have known one a moment earlier."""
    root = aliased(Delivery)
    same = (Delivery.provider_id == Event.provider_id) & (Delivery.connection_id == Event.connection_id)
    first = sa.func.coalesce(Delivery.root_id, Delivery.provider_id)
    return (
        sa.select(Event, root.provider_id, root.event_type, root.created_at)
        .join(Event.capture)
        .join(Delivery, same)
        .join(root, (root.provider_id == first) & (root.connection_id == Delivery.connection_id))
        .where(
            Event.standing.in_([Standing.UNCHECKED, Standing.DISOWNED]), Event.connection_id == connection.id
        )
        .where(unindexed(Delivery.endpoint_id) == Capture.endpoint_id)
    )
