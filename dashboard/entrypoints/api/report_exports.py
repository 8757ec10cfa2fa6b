"""A month's report as CSV, with a row for each endpoint."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, Self

from flask import Blueprint, Response

from dashboard.entrypoints.api.exports import for_viewers
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.api.spreadsheet import download
from dashboard.entrypoints.web import report_views, scope
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome
from dashboard.monitoring.reports import queries
from dashboard.monitoring.reports.figures import MonthFigures
from dashboard.monitoring.reports.goals import Goal
from dashboard.monitoring.reports.months import Month
from dashboard.monitoring.reports.queries import ConnectionReport, EndpointReport, TargetResult

blueprint = Blueprint("report_exports", __name__)


class ReportRow(Shape):
    """A cell is empty where the figure is not known."""

    month: str
    time_zone: str
    connection: str
    endpoint_id: str
    endpoint: str
    owner: str
    complete: bool
    known_from: datetime | None
    counted_until: datetime | None
    events: int | None
    first_time: int | None
    late: int | None
    recovered: int | None
    lost: int | None
    unresolved: int | None
    dismissed: int | None
    cancelled: int | None
    retrying: int | None
    waiting: int | None
    unknown: int | None
    median_delay_seconds: float | None
    p99_delay_seconds: float | None
    incidents: int | None
    mean_seconds_to_detect: float | None
    mean_seconds_to_recover: float | None
    longest_incident_seconds: float | None
    target: TargetResult | None
    target_first_time_percent: float | None
    target_lost: int | None
    target_p99_delay_seconds: float | None
    target_incident_minutes: int | None
    previous_complete: bool
    previous_events: int | None
    previous_first_time: int | None
    previous_late: int | None
    previous_recovered: int | None
    previous_lost: int | None
    previous_median_delay_seconds: float | None
    previous_p99_delay_seconds: float | None
    previous_incidents: int | None
    previous_mean_seconds_to_detect: float | None
    previous_mean_seconds_to_recover: float | None

    @classmethod
    def from_report(cls, report: ConnectionReport, row: EndpointReport) -> Self:
        month, until = row.figures.month, row.figures.known_until
        previous = {f"previous_{name}": value for name, value in _cells(row.previous).items()}
        return cls(
            month=month.key,
            time_zone=month.zone.key,
            connection=report.connection.name,
            endpoint_id=row.endpoint.provider_id,
            endpoint=row.endpoint.label,
            owner=row.endpoint.owner,
            known_from=row.figures.known_from,
            counted_until=until and min(until, month.end),
            target=row.standing,
            **{column: report.limits.get(goal) for goal, column in _LIMIT_COLUMNS.items()},
            **_cells(row.figures),
            **{name: value for name, value in previous.items() if name in cls.model_fields},
        )


_LIMIT_COLUMNS: dict[Goal, Any] = {
    Goal.FIRST_TIME: "target_first_time_percent",
    Goal.LOST: "target_lost",
    Goal.DELAY: "target_p99_delay_seconds",
    Goal.INCIDENT: "target_incident_minutes",
}


@blueprint.get("/reports/<id>.csv")
@for_viewers
def report_csv(id: str) -> Response:
    month = Month.parse(id, report_views.chosen_zone())

    def rows() -> Iterator[ReportRow]:
        reports = (queries.report(each, month) for each in scope.shown_connections())
        return (ReportRow.from_report(report, row) for report in reports for row in report.endpoints)

    return download(f"report-{month.key}", ReportRow, rows)


def _cells(figures: MonthFigures) -> dict[str, Any]:
    return {
        "complete": figures.complete,
        "events": figures.events,
        **{outcome.value: figures.count(outcome) for outcome in DeliveryOutcome},
        "lost": figures.lost,
        "median_delay_seconds": _seconds(figures.delay(50)),
        "p99_delay_seconds": _seconds(figures.delay(99)),
        "incidents": figures.incident_count,
        "mean_seconds_to_detect": _seconds(figures.mean_time_to_detect),
        "mean_seconds_to_recover": _seconds(figures.mean_time_to_recover),
        "longest_incident_seconds": _seconds(figures.longest_incident),
    }


def _seconds(span: timedelta | None) -> float | None:
    return None if span is None else round(span.total_seconds(), 3)
