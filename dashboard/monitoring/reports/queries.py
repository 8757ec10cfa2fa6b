"""Puts a connection's report together, from the tallies and the incidents."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from dashboard.core import clock
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import outcome_rows, outcome_tallies, tallies
from dashboard.mirror.deliveries.outcome_tallies import OutcomeCell
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync import queries as sync
from dashboard.monitoring.incidents import listing
from dashboard.monitoring.reports import goals, targets
from dashboard.monitoring.reports.figures import MonthFigures
from dashboard.monitoring.reports.goals import Goal, GoalLimits
from dashboard.monitoring.reports.incident_times import IncidentTimes, began_in
from dashboard.monitoring.reports.months import Month
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus

QUIET_START = timedelta(days=1)
"""An endpoint whose oldest known delivery came this soon after its registration has its whole history here."""


class TargetResult(StrEnum):
    """How an endpoint's month compares with the target."""

    MET = "met"
    MET_SO_FAR = "met_so_far"
    """No limit is broken, but part of the month is not known."""
    MISSED = "missed"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class EndpointReport:
    endpoint: Endpoint
    figures: MonthFigures
    previous: MonthFigures
    kept: dict[Goal, bool | None]

    @property
    def standing(self) -> TargetResult | None:
        """None with no target."""
        if not self.kept:
            return None
        if False in self.kept.values():
            return TargetResult.MISSED
        if None in self.kept.values() or not self.figures.has_history:
            return TargetResult.UNKNOWN
        return TargetResult.MET if self.figures.complete else TargetResult.MET_SO_FAR


@dataclass(frozen=True)
class ConnectionReport:
    connection: Connection
    limits: GoalLimits
    endpoints: list[EndpointReport]
    warnings: list[str]
    """Why the mirror may lack rows."""


def report(connection: Connection, month: Month) -> ConnectionReport:
    listed, limits = endpoints.list_app_endpoints(connection), targets.limits_of(connection)
    coverage = _Coverage(connection, listed)
    this, previous = (_figures(listed, each, coverage) for each in (month, month.plus(-1)))
    return ConnectionReport(
        connection,
        limits,
        [
            EndpointReport(each, this[each], previous[each], goals.judge(this[each], limits))
            for each in listed
            if _was_in_use(each, this[each], previous[each])
        ],
        freshness.warnings(connection),
    )


class _Coverage:
    """The stretch of time in which all of each endpoint's events are known."""

    def __init__(self, connection: Connection, listed: list[Endpoint]) -> None:
        state = freshness.freshness_of(connection)
        self.has_history = connection.can(Capability.HISTORY)
        self.in_doubt = bool(state.missing or state.unreadable)
        self._complete_at = state.complete_at
        self.incidents_pending = set(listing.not_worked_out(listed))
        self._first_hours = tallies.first_hours(listed)
        self._retentions = {
            task.endpoint_id: timedelta(seconds=min(task.retention.values()))
            for task in sync.tasks(connection)
            if task.retention
        }

    def start(self, endpoint: Endpoint) -> datetime | None:
        """None if that is its whole life. The provider may have dropped old rows before Hookwatch first read them."""
        start = endpoint.first_seen_at
        if self.has_history:
            start = min(start, self._first_hours.get(endpoint.id, start))
        if retention := self._retentions.get(endpoint.id):
            start = max(start, endpoint.first_seen_at - retention)
        return start if start - endpoint.created_at > QUIET_START else None

    def end(self, endpoint: Endpoint) -> datetime | None:
        return clock.trusted(endpoint.counted_until if self.has_history else self._complete_at)


def _figures(listed: list[Endpoint], month: Month, coverage: _Coverage) -> dict[Endpoint, MonthFigures]:
    cells = outcome_tallies.in_month(listed, month.start, month.end)
    if coverage.has_history:
        cells += _uncounted(listed, month, coverage)
    counts = outcome_tallies.by_endpoint(cells)
    began: defaultdict[int, list[IncidentTimes]] = defaultdict(list)
    for incident in began_in(month, listed):
        began[incident.endpoint_id].append(incident)
    return {
        each: MonthFigures(
            month,
            counts[each.id],
            began[each.id],
            coverage.has_history,
            known_from=start if (start := coverage.start(each)) and start > month.start else None,
            known_until=coverage.end(each),
            incidents_known=each not in coverage.incidents_pending,
            in_doubt=coverage.in_doubt,
        )
        for each in listed
    }


def _uncounted(listed: list[Endpoint], month: Month, coverage: _Coverage) -> Iterator[OutcomeCell]:
    """Takes back the events since each last complete full pass, of which sync has seen only the failures.

    One that is lost stays in, so that a stalled pass hides none.
    """
    ends = {each: end for each in listed if (end := coverage.end(each)) and month.start <= end < month.end}
    for cell in outcome_rows.delivered_or_unfinished(ends, month.end):
        yield cell._replace(amount=-cell.amount)


def _was_in_use(endpoint: Endpoint, *months: MonthFigures) -> bool:
    if any(each.counts.outcomes.total() or each.incidents for each in months):
        return True
    return endpoint.created_at < months[0].month.end and endpoint.status is not EndpointStatus.INACTIVE
