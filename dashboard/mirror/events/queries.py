"""Finds captures and events."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import batches, db
from dashboard.core.errors import BadInput, NotFound
from dashboard.core.i18n import _
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import changes
from dashboard.mirror.events import messages
from dashboard.mirror.events.models import Capture, Event, EventAlias, Gone
from dashboard.providers import pasted

_CURRENT = sa.select(Capture).filter_by(connection_id=sa.bindparam("connection"), stopped_at=None)


def get(capture_id: int) -> Capture:
    if capture := db.session.get(Capture, capture_id):
        return capture
    raise NotFound(_("There is no such capture."))


def current(connection: Connection) -> Capture | None:
    return db.session.scalar(_CURRENT, {"connection": connection.id})


def history(connection: Connection) -> list[Capture]:
    """Those that got an endpoint, oldest first."""
    query = sa.select(Capture).filter_by(connection_id=connection.id).where(Capture.endpoint_id.is_not(None))
    return list(db.session.scalars(query.order_by(Capture.id)))


def ever_captured() -> set[str]:
    """The names of the connections that have had capture. No other has an event, or a match to look up."""
    return set(
        db.session.scalars(
            sa.select(Connection.name).where(Connection.id.in_(sa.select(Capture.connection_id)))
        )
    )


def latest(connection: Connection) -> Capture | None:
    """The newest capture that got an endpoint."""
    return next(reversed(history(connection)), None)


def deactivated_outside_at(capture: Capture) -> datetime | None:
    """When sync saw that someone else had deactivated its endpoint."""
    return changes.deactivated_outside_at(capture.endpoint) if capture.endpoint else None


def count_events(*conditions: sa.ColumnElement[bool]) -> int:
    return db.session.scalar(sa.select(sa.func.count(Event.id)).where(*conditions)) or 0


def gone_among(event_ids: Iterable[int]) -> dict[int, Gone]:
    """Those that have no payload any more, and why."""
    query = sa.select(Event.id, Event.gone).where(Event.gone.is_not(None))
    return {
        key: why
        for batch in batches(event_ids)
        for key, why in db.session.execute(query.where(Event.id.in_(batch)))
        if why
    }


def require_payload(event: Event) -> Event:
    if event.gone:
        raise NotFound(messages.gone(event.gone))
    return event


def kept_since() -> datetime:
    """Payloads that arrived earlier have expired."""
    return clock.now() - timedelta(days=settings.current().payload_days)


def events_with_id(provider_id: str, connection: Connection | None) -> list[Event]:
    """The events with that id. There are several only if different payloads came under one unsigned id."""
    typed = provider_id.strip()
    spellings = pasted.spellings(typed)
    # A copy that came as a redelivery has been merged into the first to arrive, which has its id as an alias.
    keyed = sa.select(EventAlias.event_id).where(EventAlias.value == typed.lower())
    origins = sa.select(sa.func.coalesce(Delivery.root_id, Delivery.provider_id))
    merged = Event.id.in_(keyed) & Event.origin_id.in_(origins.where(Delivery.provider_id.in_(spellings)))
    direct = _events(Event.provider_id.in_(spellings), connection)
    found = [each for each in direct if each.connection.profile.ids.matches(typed, each.provider_id)]
    found = found or _events(merged, connection)
    if not found:
        raise NotFound(_("No captured event has that id. It may be older than payloads are kept."))
    if len({event.connection_id for event in found}) > 1:
        raise BadInput(_("More than one connection has that event id. Choose the connection."))
    return found


def _events(condition: sa.ColumnElement[bool], connection: Connection | None) -> list[Event]:
    query = sa.select(Event).where(condition).order_by(Event.id).limit(20)
    return [each for each in db.session.scalars(query) if connection in (None, each.connection)]
