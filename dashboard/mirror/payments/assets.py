"""Asks the provider for the assets that no event names, and for their symbols.

Only a payment with an event that failed to arrive is looked up, and only once, so healthy traffic costs no request.
"""

import logging
from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, MICROSECOND, among, db, upsert
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.events import resources
from dashboard.mirror.events.matching import WINDOW
from dashboard.mirror.events.models import Event
from dashboard.mirror.payments import facts, symbols
from dashboard.mirror.payments.models import LookupPause
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.protocol import Provider
from dashboard.providers.values import DeliveryStatus

SYMBOLS = "*"
"""The subject of a pause in asking for symbols. Any other is a family of event types."""
PAUSE_AFTER_REFUSAL = timedelta(hours=1)
PAUSE_AFTER_FAILURE = timedelta(minutes=1)
FAILED = (
    DeliveryStatus.RETRYING,
    DeliveryStatus.DEAD_LETTER,
    DeliveryStatus.CANCELLED,
    DeliveryStatus.UNKNOWN,
)

log = logging.getLogger(__name__)


def wanting_lookup(connection: Connection, limit: int) -> list[int]:
    """The keys of the next events whose asset the provider should be asked for."""
    paused = [Event.event_type.startswith(f"{family}.", autoescape=True) for family in _paused(connection)]
    wanted = facts.queued_for_lookup(connection).where(_may_have(connection, FAILED), *map(sa.not_, paused))
    return list(db.session.scalars(wanted.with_only_columns(Event.id).limit(limit)))


def look_up(provider: Provider, connection: Connection, event_id: int) -> bool:
    """Returns whether to go on, which is not so if the provider failed to answer.

    It asks nothing if an earlier look-up has answered for the event's payment, or was refused.
    """
    event = db.session.scalar(facts.queued_for_lookup(connection).where(Event.id == event_id))
    if event is None or (family := event.event_type.partition(".")[0]) in _paused(connection):
        return True
    try:
        reference = provider.find_asset(resources.named_by(event))
    except ProviderError as error:
        if not (isinstance(error, Rejected) and error.status in (400, 404)):
            with transaction():
                facts.move_to_back_of_queue(event_id)
                _pause_after(connection, family, error)
            return isinstance(error, Rejected)
        reference = None
    with transaction():
        facts.leave_queue([event_id])
        facts.share_assets(connection, {event_id: reference})
    return True


def drop_delivered_from_queue(connection: Connection) -> None:
    """Forget the events that every endpoint is known to have got at the first attempt."""
    active = [each for each in endpoints.list_app_endpoints(connection) if each.active]
    read = [at for each in active if (at := clock.trusted(each.counted_until))]
    if len(read) < len(active):
        return
    undelivered = [each for each in DeliveryStatus if each is not DeliveryStatus.DELIVERED]
    delivered = facts.queued_for_lookup(connection).where(
        Event.received_at <= min(read, default=clock.now()) - WINDOW,
        ~_may_have(connection, undelivered),
    )
    while keys := db.session.scalars(delivered.with_only_columns(Event.id).limit(BATCH)).all():
        with transaction():
            facts.leave_queue(keys)


def wants_symbols(connection: Connection) -> bool:
    return symbols.any_missing(connection) and SYMBOLS not in _paused(connection)


def fetch_symbols(provider: Provider, connection: Connection) -> None:
    try:
        found = provider.asset_symbols()
    except ProviderError as error:
        with transaction():
            _pause_after(connection, SYMBOLS, error)
        return
    with transaction():
        symbols.store(connection, found)
        if symbols.any_missing(connection):
            _pause(connection, SYMBOLS, PAUSE_AFTER_REFUSAL)


def _may_have(connection: Connection, statuses: Collection[DeliveryStatus]) -> sa.ColumnElement[bool]:
    """Whether a delivery that could be the event's own has one of these statuses, or needed a second attempt."""
    at, window = sa.type_coerce(Event.occurred_at, sa.BigInteger), WINDOW // MICROSECOND
    return sa.exists().where(
        among(Delivery.endpoint_id, endpoints.list_app_endpoints(connection)),
        Delivery.status.in_(list(DeliveryStatus)),  # It lets the index by facets go straight to the time.
        Delivery.event_type == Event.event_type,
        Delivery.created_at.between(at - window, at + window),
        Delivery.status.in_(statuses) | (Delivery.attempt_count > 1),
    )


def _paused(connection: Connection) -> set[str]:
    """A pause that ends later than any could was written by a fast clock."""
    current = (LookupPause.until > clock.now()) & (LookupPause.until <= clock.horizon() + PAUSE_AFTER_REFUSAL)
    return set(
        db.session.scalars(
            sa.select(LookupPause.subject).filter_by(connection_id=connection.id).where(current)
        )
    )


def _pause_after(connection: Connection, subject: str, error: ProviderError) -> None:
    # Only its kind, since its text may quote an id from a payload.
    log.debug("%s: assets stay unknown for now: %s", connection.name, type(error).__name__)
    refused = isinstance(error, Rejected) or error.status == 401
    _pause(connection, subject, PAUSE_AFTER_REFUSAL if refused else PAUSE_AFTER_FAILURE)


def _pause(connection: Connection, subject: str, length: timedelta) -> None:
    until = {"until": clock.now() + length}
    insert = upsert(LookupPause).values(connection_id=connection.id, subject=subject, **until)
    db.session.execute(insert.on_conflict_do_update(index_elements=["connection_id", "subject"], set_=until))
