"""What the checks go by: one connection at one moment. Each thing is read once, when it is first asked for."""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.stats import EndpointStats, endpoint_stats
from dashboard.mirror.endpoints import changes, suspensions
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint, EndpointChange
from dashboard.mirror.events import queries as captures
from dashboard.mirror.events.gaps import Gaps
from dashboard.mirror.events.models import Capture, Event
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.freshness import Freshness
from dashboard.monitoring.health import confirmations, limits
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.limits import Limits
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.recovery.models import Job
from dashboard.providers.values import EndpointStatus


class Readings:
    def __init__(self, connection: Connection, only: Collection[Endpoint] | None = None) -> None:
        """With `only`, it serves the checks of those endpoints, and not those of the whole connection."""
        self.connection = connection
        self.provider = connection.profile.label
        self.now = clock.now()
        self.every_endpoint = endpoints.list_endpoints(connection) if only is None else list(only)
        self.endpoints = [each for each in self.every_endpoint if only is not None or not each.is_capture]
        """The app's own."""

    @cached_property
    def freshness(self) -> Freshness:
        return freshness.freshness_of(self.connection)

    @cached_property
    def stats(self) -> list[EndpointStats]:
        return endpoint_stats(self.endpoints)

    @cached_property
    def limits(self) -> Limits:
        return limits.current(self.connection)

    @cached_property
    def jobs(self) -> list[Job]:
        """The unfinished ones."""
        return jobs.unfinished(self.connection)

    @cached_property
    def capture(self) -> "CaptureReadings":
        return CaptureReadings(self.connection)

    @cached_property
    def outside_changes(self) -> list[EndpointChange]:
        """Oldest first."""
        return changes.made_outside(self.connection, 0)

    def is_confirmed(self, kind: FindingKind, endpoint: Endpoint, since: datetime) -> bool:
        """Whether someone has said that the change behind this finding was meant."""
        until = self._confirmed_until.get((endpoint.id, kind))
        return until is not None and since <= until

    def is_written_off(self, endpoint: Endpoint) -> bool:
        """Its status is unknown, someone has said that this was meant, and it has had no other since."""
        unknown = endpoint.status is EndpointStatus.UNKNOWN
        return unknown and self.is_confirmed(FindingKind.UNKNOWN_ENDPOINT, endpoint, last_known_at(endpoint))

    def is_out_of_use(self, endpoint: Endpoint) -> bool:
        return endpoint.out_of_use or self.is_written_off(endpoint)

    @cached_property
    def _confirmed_until(self) -> dict[tuple[int, FindingKind], datetime]:
        return confirmations.confirmed_until(self.connection)


class CaptureReadings:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.capture = captures.current(connection)
        self.endpoint = self.capture.endpoint if self.capture else None

    @cached_property
    def history(self) -> list[Capture]:
        """Those that got an endpoint, oldest first."""
        return captures.history(self.connection)

    @property
    def last_endpoint(self) -> Endpoint | None:
        """Even if capture is off now."""
        return self.endpoint or (self.history[-1].endpoint if self.history else None)

    @cached_property
    def deactivated_outside_at(self) -> datetime | None:
        return captures.deactivated_outside_at(self.history[-1]) if self.history else None

    @cached_property
    def last_event_at(self) -> datetime | None:
        newest = sa.select(sa.func.max(Event.received_at)).where(Event.received_at <= clock.horizon())
        return db.session.scalar(newest.where(Event.capture_id == self.capture.id)) if self.capture else None

    @cached_property
    def deliveries(self) -> EndpointStats | None:
        return endpoint_stats([self.endpoint])[0] if self.endpoint else None

    @cached_property
    def missing_count(self) -> int:
        return Gaps(self.capture).acknowledged_elsewhere if self.capture else 0


def last_known_at(endpoint: Endpoint) -> datetime:
    """When it last had a status that Hookwatch knows."""
    suspension = suspensions.ongoing(endpoint)
    return suspension.last_seen_at if suspension else endpoint.seen_active_at or endpoint.first_seen_at
