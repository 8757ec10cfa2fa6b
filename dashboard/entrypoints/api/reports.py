"""A month's report, and the target that it is held against."""

from typing import Any

from flask import Blueprint
from pydantic import Field, StrictFloat, StrictInt

from dashboard.accounts.models import Role
from dashboard.entrypoints.api import connections, reading
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Paging
from dashboard.entrypoints.api.report_exports import ReportRow
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import report_views, scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.pages.reports import TargetForm
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.reports import queries, targets
from dashboard.monitoring.reports.months import Month

blueprint = Blueprint("api_reports", __name__)
TARGET = f"/connections/{NUMBER}/target"


class ReportQuery(Paging):
    tz: str = Field(default="", description="The month's time zone, such as Europe/Lisbon. By default, UTC.")


class ReportRows(Mirrored):
    items: list[ReportRow]
    next: str | None


class TargetLimits(Shape):
    """A limit that is left out stays. Null removes it."""

    first_time: StrictFloat | None = Field(default=None, description="Delivered first time, in percent.")
    lost: StrictInt | None = Field(default=None, description="Lost events.")
    delay: StrictFloat | None = Field(default=None, description="Seconds, at the 99th percentile.")
    incident: StrictInt | None = Field(default=None, description="The longest incident, in minutes.")


class TargetRow(TargetLimits):
    """Null where there is no limit."""

    connection: str


@blueprint.get("/reports/<month>")
@operation(Role.VIEWER, ReportRows, query=ReportQuery)
def show(month: str) -> dict[str, Any]:
    """Report on a month, such as 2026-09, with a row for each endpoint."""
    chosen = Month.parse(month, report_views.chosen_zone())
    reports = [queries.report(each, chosen) for each in scope.shown_connections()]
    rows = [(report, row) for report in reports for row in report.endpoints]
    page = reading.paged(rows, lambda pair: pair[1].endpoint.id)
    return ReportRows(items=[ReportRow.from_report(*pair) for pair in page.items], next=page.next).wire()


@blueprint.get(TARGET)
@operation(Role.ADMIN, TargetRow)
def show_target(id: int) -> dict[str, Any]:
    """Show the target of a connection's endpoints."""
    return _target(connections.numbered(id))


@blueprint.post(TARGET)
@operation(Role.ADMIN, TargetRow, body=TargetLimits)
def change_target(id: int) -> dict[str, Any]:
    """Change the target of a connection's endpoints."""
    given, connection = reading.body(TargetLimits).model_dump(exclude_unset=True), connections.numbered(id)
    checked = reading.through(TargetForm, given).data
    targets.save(connection, {name: checked[name] for name in given}, actor())
    return _target(connection)


def _target(connection: Connection) -> dict[str, Any]:
    limits = targets.limits_of(connection).items()
    numbers = {goal.value: (float if goal.spec.decimals else int)(limit) for goal, limit in limits}
    return TargetRow.model_validate({"connection": connection.name, **numbers}).wire()
