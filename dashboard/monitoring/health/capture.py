"""How capture itself is doing, and what it is known to have missed."""

from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import among, db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import health as delivery_health
from dashboard.mirror.events import queries
from dashboard.mirror.events.gaps import Gaps
from dashboard.mirror.events.models import Capture, Event, Phase, Standing
from dashboard.mirror.sync import freshness
from dashboard.providers.values import EndpointStatus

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
        if (self.deliveries and self.deliveries.failures_since_success) or self.missing_count:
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
        newest = sa.select(sa.func.max(Event.received_at)).where(Event.received_at <= clock.horizon())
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
    def missing_count(self) -> int:
        return Gaps(self.capture).acknowledged_elsewhere if self.capture else 0

    @cached_property
    def gaps(self) -> dict[Capture, Gaps]:
        """Of each capture that got an endpoint, newest first."""
        return {each: Gaps(each) for each in reversed(self.history)}
