"""Sums up an endpoint's findings in one word."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from dashboard.core import clock
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.providers.profile import Capability
from dashboard.providers.values import DeliveryStatus

OLD_COUNT = timedelta(minutes=3)


class EndpointCondition(StrEnum):
    FAILING = "failing"
    RETRYING = "retrying"
    UNRESOLVED = "owed"
    STALLED = "stalled"
    SILENT = "silent"
    HEALTHY = "healthy"
    QUIET = "quiet"
    STALE = "stale"
    NO_DATA = "no_data"
    NOT_OBSERVABLE = "not_observable"
    INACTIVE = "inactive"
    RETIRED = "retired"
    SUSPENDED = "suspended"
    UNKNOWN = "unknown"


OF_AN_ENDPOINT = {
    FindingKind.FAILING: EndpointCondition.FAILING,
    FindingKind.RETRYING: EndpointCondition.RETRYING,
    FindingKind.UNRESOLVED: EndpointCondition.UNRESOLVED,
    FindingKind.STALLED: EndpointCondition.STALLED,
    FindingKind.DROPPED: EndpointCondition.UNKNOWN,
    FindingKind.UNKNOWN_DELIVERY: EndpointCondition.UNKNOWN,
    FindingKind.EMPTY_LIST: EndpointCondition.UNKNOWN,
    FindingKind.SILENT: EndpointCondition.SILENT,
}
"""The first that an active endpoint has is its badge."""


@dataclass(frozen=True)
class EndpointHealth(EndpointStats):
    condition: EndpointCondition
    in_trouble: bool
    """Something besides its dead letters is wrong, though its badge may name only those."""

    @property
    def is_down(self) -> bool:
        """Its events are not reaching the app now, whatever its rate and its counts say."""
        return self.condition in (EndpointCondition.FAILING, EndpointCondition.SUSPENDED)

    @property
    def cause(self) -> Cause | None:
        """Of its last failure, while that is still news."""
        troubled = self.condition in (EndpointCondition.FAILING, EndpointCondition.RETRYING)
        return self.last_failure.cause if troubled and self.last_failure else None

    @property
    def rate_is_old(self) -> bool:
        return (
            self.endpoint.counted_until is not None and clock.now() - self.endpoint.counted_until > OLD_COUNT
        )


def endpoint_health(stats: EndpointStats, kinds: set[FindingKind], *, fresh: bool) -> EndpointHealth:
    """`kinds` are those of its findings."""
    condition = _condition(stats, kinds, fresh)
    in_trouble = bool(kinds - {FindingKind.UNRESOLVED}) or condition is EndpointCondition.UNKNOWN
    return EndpointHealth(**vars(stats), condition=condition, in_trouble=in_trouble)


def _condition(stats: EndpointStats, kinds: set[FindingKind], fresh: bool) -> EndpointCondition:
    """With no finding, an endpoint still looks well only on evidence, and while the mirror is current."""
    endpoint, observable = stats.endpoint, stats.endpoint.connection.can(Capability.HISTORY)
    if endpoint.retired_at:
        return EndpointCondition.RETIRED
    if not endpoint.active:
        return EndpointCondition(endpoint.status)
    if found := next((condition for kind, condition in OF_AN_ENDPOINT.items() if kind in kinds), None):
        return found
    if observable and clock.trusted(endpoint.counted_until) is None:
        return EndpointCondition.NO_DATA
    if not fresh:
        return EndpointCondition.STALE
    if not observable:
        return EndpointCondition.NOT_OBSERVABLE
    succeeding = stats.recent[DeliveryStatus.DELIVERED] and not stats.failures_since_success
    return EndpointCondition.HEALTHY if succeeding else EndpointCondition.QUIET
