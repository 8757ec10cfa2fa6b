"""A connection's findings and its all-clear. They are worked out when read, so no dead worker leaves them green."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dismissals
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health import badges
from dashboard.monitoring.health.badges import EndpointHealth
from dashboard.monitoring.health.checks import CHECKS
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.readings import Readings
from dashboard.providers.profile import Capability
from dashboard.providers.values import DeliveryStatus


class Situation(Readings):
    def __init__(self, connection: Connection, only: Collection[Endpoint] | None = None) -> None:
        super().__init__(connection, only)
        self._found: dict[FindingKind, list[Finding]] = {}

    def found(self, *kinds: FindingKind) -> list[Finding]:
        """The findings of these kinds. Each check runs once, and only if it is asked for."""
        for kind in kinds:
            if kind not in self._found:
                self._found[kind] = list(CHECKS[kind](self))
        return [finding for kind in kinds for finding in self._found[kind]]

    @property
    def findings(self) -> list[Finding]:
        """The most urgent first. An archived connection is history, and has none."""
        return [] if self.connection.archived else self.found(*FindingKind)

    @property
    def untroubled(self) -> bool:
        """No finding affects the app. That alone is no all-clear."""
        return self.connection.archived or not any(
            self.found(kind) for kind in FindingKind if kind.blocks_all_clear
        )

    @property
    def all_clear(self) -> bool:
        """Only on evidence: a current mirror, with a success in it, and nothing wrong with the app."""
        current = (
            self.freshness.fresh and not self.freshness.delayed and self.connection.can(Capability.HISTORY)
        )
        return current and self.count(DeliveryStatus.DELIVERED) > 0 and self.untroubled

    @cached_property
    def healths(self) -> list[EndpointHealth]:
        kinds = defaultdict[object, set[FindingKind]](set)
        for finding in self.found(*badges.OF_AN_ENDPOINT):
            kinds[finding.subject].add(finding.kind)
        fresh = self.freshness.fresh
        return [badges.endpoint_health(each, kinds[each.endpoint], fresh=fresh) for each in self.stats]

    @property
    def unresolved(self) -> int:
        return sum(each.unresolved for each in self.stats)

    @property
    def dismissed(self) -> int:
        return sum(each.dismissed for each in self.stats)

    @cached_property
    def dismissed_dead_letters(self) -> int:
        return dismissals.count_dead_letters(self.endpoints)

    def count(self, status: DeliveryStatus | str) -> int:
        return sum(each.statuses[DeliveryStatus(status)] for each in self.stats)


def endpoint_healths(endpoints: Collection[Endpoint]) -> list[EndpointHealth]:
    """Of some of one connection's endpoints."""
    return Situation(next(iter(endpoints)).connection, endpoints).healths if endpoints else []
