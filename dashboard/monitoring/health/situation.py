"""What needs action on a connection, and whether all is really well."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from dashboard.core import clock
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dismissals, health, problems
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.deliveries.health import Condition, Health
from dashboard.mirror.deliveries.models import ChainState, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.freshness import SyncState
from dashboard.monitoring.health.capture import CaptureHealth
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.recovery.models import Job
from dashboard.operations.recovery.outcomes import Progress
from dashboard.operations.rotation import queries as cutovers
from dashboard.operations.rotation.models import Cutover, Step
from dashboard.providers.protocol import Capability
from dashboard.providers.values import DeliveryStatus, EndpointStatus


class Topic(StrEnum):
    """The most urgent first."""

    SUSPENDED = "suspended"
    SYNC_DOWN = "sync_down"
    MISSING = "missing"
    FAILING = "failing"
    OWED = "owed"
    UNCONFIRMED = "unconfirmed"
    CUTOVER = "cutover"
    DOUBTED_SECRET = "doubted_secret"
    JOB = "job"
    UNCONFIRMED_CALL = "unconfirmed_call"
    DROPPED = "dropped"
    RETRYING = "retrying"
    STALLED = "stalled"
    UNKNOWN_STATUS = "unknown_status"
    UNKNOWN_ENDPOINT = "unknown_endpoint"
    UNREADABLE = "unreadable"
    CAPTURE = "capture"
    NO_ENDPOINT = "no_endpoint"
    IMPORTING = "importing"


@dataclass(frozen=True)
class Concern:
    topic: Topic
    situation: "Situation"
    subject: Health | Cutover | Job | Operation | Delivery | None = None
    count: int = 0

    @property
    def progress(self) -> Progress | None:
        return Progress(self.subject) if isinstance(self.subject, Job) else None


class Situation:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.freshness = freshness.of(connection)
        every = endpoints.list_endpoints(connection)
        self.endpoints = [each for each in every if not each.is_capture]
        self.capturing = len(every) > len(self.endpoints)
        self.healths = health.of(self.endpoints)

    @property
    def owed(self) -> int:
        return sum(each.owed for each in self.healths)

    @property
    def dismissed(self) -> int:
        return sum(each.dismissed for each in self.healths)

    @property
    def stalled_before(self) -> datetime:
        return clock.now() - health.STALL

    def count(self, status: DeliveryStatus | str) -> int:
        return sum(each.statuses[DeliveryStatus(status)] for each in self.healths)

    @cached_property
    def concerns(self) -> list[Concern]:
        if self.connection.archived:
            return []
        return [*self._of_sync(), *self._of_deliveries(), *self._of_endpoints(), *self._of_work()]

    @cached_property
    def causes(self) -> dict[Endpoint, Cause]:
        """Why each endpoint with something retrying, or failing, last failed."""
        troubled = (Condition.FAILING, Condition.RETRYING)
        return problems.latest_causes([each.endpoint for each in self.healths if each.condition in troubled])

    @property
    def all_clear(self) -> bool:
        """Only on evidence: a current mirror, with deliveries in it, and nothing wrong with the app."""
        seen = self.connection.can(Capability.HISTORY) and self.count(DeliveryStatus.DELIVERED) > 0
        current = self.freshness.fresh and not self.freshness.delayed
        return current and seen and all(each.topic is Topic.CAPTURE for each in self.concerns)

    def _of_sync(self) -> Iterator[Concern]:
        if self.freshness.state is SyncState.DOWN:
            yield Concern(Topic.SYNC_DOWN, self)
        elif self.freshness.state is SyncState.IMPORTING:
            yield Concern(Topic.IMPORTING, self)
        if self.freshness.missing:
            yield Concern(Topic.MISSING, self, count=self.freshness.missing)
        if self.freshness.unreadable:
            yield Concern(Topic.UNREADABLE, self, count=self.freshness.unreadable)

    def _of_deliveries(self) -> Iterator[Concern]:
        counts = {
            Topic.OWED: self.owed,
            Topic.UNCONFIRMED: sum(each.chains[ChainState.UNCONFIRMED] for each in self.healths),
            Topic.STALLED: sum(each.stalled for each in self.healths),
        }
        yield from (Concern(topic, self, count=count) for topic, count in counts.items() if count)
        for topic, kind, endpoints_with_any in (
            (Topic.DROPPED, dismissals.DROPPED, [each.endpoint for each in self.healths if each.unfinished]),
            (
                Topic.UNKNOWN_STATUS,
                dismissals.UNKNOWN,
                [each.endpoint for each in self.healths if each.unknown],
            ),
        ):
            first, count = dismissals.awaiting(endpoints_with_any, kind)
            if count:
                yield Concern(topic, self, first, count)

    def _of_endpoints(self) -> Iterator[Concern]:
        by_condition = {Condition.FAILING: Topic.FAILING, Condition.SUSPENDED: Topic.SUSPENDED}
        for each in self.healths:
            if each.condition in by_condition:
                yield Concern(by_condition[each.condition], self, each)
            elif each.in_retry:
                yield Concern(Topic.RETRYING, self, each)
            if each.endpoint.status is EndpointStatus.UNKNOWN:
                yield Concern(Topic.UNKNOWN_ENDPOINT, self, each)
        if self.capturing and CaptureHealth(self.connection).troubled:
            yield Concern(Topic.CAPTURE, self)
        reachable = (EndpointStatus.ACTIVE, EndpointStatus.SUSPENDED)  # A suspension is a concern of its own.
        if self.freshness.complete_at and not any(each.status in reachable for each in self.endpoints):
            yield Concern(Topic.NO_ENDPOINT, self)

    def _of_work(self) -> Iterator[Concern]:
        for cutover in cutovers.unfinished(self.connection):
            if cutover.step is not Step.PREPARE:
                yield Concern(Topic.CUTOVER, self, cutover)
        for cutover in cutovers.left_in_doubt(self.connection):
            yield Concern(Topic.DOUBTED_SECRET, self, cutover)
        for job in jobs.unfinished(self.connection):
            if job.total > 1:
                yield Concern(Topic.JOB, self, job)
        for call in operations.unsettled(self.connection.id, Kind.DEACTIVATE, Kind.REACTIVATE):
            if call.state is State.UNKNOWN:
                yield Concern(Topic.UNCONFIRMED_CALL, self, call)


def most_urgent_first(situations: list[Situation]) -> list[Concern]:
    concerns = (concern for situation in situations for concern in situation.concerns)
    return sorted(concerns, key=lambda concern: list(Topic).index(concern.topic))
