"""How capture itself is doing, and what it is known to have missed."""

from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

import sqlalchemy as sa

from dashboard.capture import queries
from dashboard.capture.models import Event, Phase, Standing
from dashboard.connections.models import Connection
from dashboard.core import clock
from dashboard.core.database import among, db
from dashboard.deliveries import health as delivery_health
from dashboard.deliveries import tallies
from dashboard.deliveries.models import Delivery
from dashboard.endpoints import queries as endpoints
from dashboard.endpoints import suspensions
from dashboard.endpoints.models import Suspension
from dashboard.providers.values import DeliveryStatus, EndpointStatus
from dashboard.sync import freshness

RECENT = timedelta(hours=24)


class Condition(StrEnum):
    OFF = "not_capturing"
    CALLING = "calling"
    IN_DOUBT = "unconfirmed"
    SUSPENDED = "suspended"
    FAILING = "failing"
    REFUSING = "refusing"
    UNKNOWN = "unknown"
    STALE = "stale"
    NO_EVENTS = "no_events_yet"
    QUIET = "no_recent_event"
    RECEIVING = "receiving"


UNTROUBLED = (Condition.OFF, Condition.CALLING, Condition.NO_EVENTS, Condition.QUIET, Condition.RECEIVING)


class CaptureHealth:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.capture = queries.current(connection)
        self.endpoint = self.capture.endpoint if self.capture else None
        self.history = queries.history(connection)

    @cached_property
    def condition(self) -> Condition:
        """It is "receiving" only on evidence: a recent event, and no trouble since."""
        capture, last = self.capture, self.last_event_at
        if capture is None:
            return Condition.OFF
        if capture.phase is not Phase.ON or self.endpoint is None:
            return Condition.CALLING if capture.phase is Phase.CALLING else Condition.IN_DOUBT
        if self.endpoint.status is EndpointStatus.SUSPENDED:
            return Condition.SUSPENDED
        if not self.endpoint.active:
            return Condition.UNKNOWN
        if (self.deliveries and self.deliveries.failures_since_success) or self.astray:
            return Condition.FAILING
        if capture.last_refused_at and (last is None or capture.last_refused_at > last):
            return Condition.REFUSING
        if freshness.of(self.connection).state in (freshness.SyncState.DOWN, freshness.SyncState.OFF):
            return Condition.STALE
        if last is None:
            return Condition.NO_EVENTS
        return Condition.RECEIVING if clock.now() - last < RECENT else Condition.QUIET

    @property
    def troubled(self) -> bool:
        return self.condition not in UNTROUBLED

    @cached_property
    def deactivated_outside_at(self) -> datetime | None:
        return queries.deactivated_outside_at(self.history[-1]) if self.history else None

    @cached_property
    def last_event_at(self) -> datetime | None:
        newest = sa.select(sa.func.max(Event.received_at))
        return db.session.scalar(newest.where(Event.capture_id == self.capture.id)) if self.capture else None

    @cached_property
    def recent_events(self) -> int:
        ours = among(Event.capture_id, self.history)
        return queries.count_events(ours, Event.received_at > clock.now() - RECENT)

    def standing(self, standing: Standing | str) -> int:
        return queries.count_events(
            Event.standing == Standing(standing), Event.connection_id == self.connection.id
        )

    @cached_property
    def deliveries(self) -> delivery_health.Health | None:
        return delivery_health.of([self.endpoint])[0] if self.endpoint else None

    @cached_property
    def astray(self) -> int:
        """Recent deliveries that something acknowledged, and that are not here: a wrong proxy, or a restored backup."""
        if self.endpoint is None:
            return 0
        here = (Event.provider_id == Delivery.provider_id) & (Event.connection_id == Delivery.connection_id)
        recent = tallies.created_between([self.endpoint], clock.now() - RECENT / 2, clock.now() + RECENT)
        lost = sa.select(sa.func.count(Delivery.id)).where(*recent, ~sa.exists().where(here))
        return db.session.scalar(lost.where(Delivery.status == DeliveryStatus.DELIVERED)) or 0

    @property
    def uncaptured_types(self) -> list[str]:
        """Those that the app subscribes to, and capture does not."""
        if self.endpoint is None or self.endpoint.event_types is None:
            return []
        return [name for name in subscribed_types(self.connection) if name not in self.endpoint.event_types]

    @property
    def suspensions(self) -> list[Suspension]:
        return suspensions.of(self.endpoint) if self.endpoint else []


def subscribed_types(connection: Connection) -> list[str]:
    return sorted({name for endpoint in endpoints.of_app(connection) for name in endpoint.event_types or ()})
