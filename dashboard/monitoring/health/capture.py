"""Sums up capture's findings in one word, and gives the figures that its page shows."""

from datetime import timedelta
from enum import StrEnum
from functools import cached_property

from dashboard.core import clock
from dashboard.core.database import among
from dashboard.mirror.events import queries
from dashboard.mirror.events.gaps import Gaps
from dashboard.mirror.events.models import Capture, CapturePhase, Event, Standing
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.readings import CaptureReadings
from dashboard.monitoring.health.situation import Situation
from dashboard.providers.values import EndpointStatus

RECENT = timedelta(hours=24)


class CaptureCondition(StrEnum):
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


OF_CAPTURE = {
    FindingKind.CAPTURE_IN_DOUBT: CaptureCondition.IN_DOUBT,
    FindingKind.CAPTURE_STOPPED: CaptureCondition.UNKNOWN,
    FindingKind.CAPTURE_FAILING: CaptureCondition.FAILING,
    FindingKind.CAPTURE_BYPASSED: CaptureCondition.FAILING,
    FindingKind.CAPTURE_REFUSING: CaptureCondition.REFUSING,
    FindingKind.REFUSED: CaptureCondition.STALE,
    FindingKind.SYNC_DOWN: CaptureCondition.STALE,
}
"""The first that is found is its badge."""


class CaptureHealth(CaptureReadings):
    @cached_property
    def condition(self) -> CaptureCondition:
        """It is "receiving" only on evidence: a recent event, and no finding."""
        if self.capture is None:
            return CaptureCondition.OFF
        if self.capture.phase is CapturePhase.CALLING:
            return CaptureCondition.CALLING
        situation = Situation(self.connection)
        situation.capture = self
        found = next((condition for kind, condition in OF_CAPTURE.items() if situation.found(kind)), None)
        suspended = self.endpoint is not None and self.endpoint.status is EndpointStatus.SUSPENDED
        if found:
            return CaptureCondition.SUSPENDED if found is CaptureCondition.UNKNOWN and suspended else found
        if self.connection.archived:
            return CaptureCondition.STALE
        if self.last_event_at is None:
            return CaptureCondition.NO_EVENTS
        return (
            CaptureCondition.RECEIVING
            if clock.now() - self.last_event_at < RECENT
            else CaptureCondition.QUIET
        )

    @property
    def troubled(self) -> bool:
        return self.condition in (*OF_CAPTURE.values(), CaptureCondition.SUSPENDED)

    @cached_property
    def recent_events(self) -> int:
        ours = among(Event.capture_id, self.history)
        return queries.count_events(ours, Event.received_at > clock.now() - RECENT)

    def standing(self, standing: Standing | str) -> int:
        return queries.count_events(
            Event.standing == Standing(standing), Event.connection_id == self.connection.id
        )

    @cached_property
    def gaps(self) -> dict[Capture, Gaps]:
        """Of each capture that got an endpoint, newest first."""
        return {each: Gaps(each) for each in reversed(self.history)}
