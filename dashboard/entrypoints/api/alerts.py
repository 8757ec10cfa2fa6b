"""The open and past alerts, and what an operator does with one."""

from datetime import datetime
from typing import Any, Literal

from flask import Blueprint, request
from pydantic import Field, StrictInt

from dashboard.accounts.models import Role
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Paging
from dashboard.entrypoints.api.shapes import Shape, Worded
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.mirror.sync import freshness
from dashboard.monitoring.alerts import actions, queries
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Rule, Severity

blueprint = Blueprint("api_alerts", __name__)
ONE = f"/alerts/{NUMBER}"


class AlertQuery(Paging):
    show: Literal["open", "past"] = "open"


class AlertRow(Shape):
    id: int
    connection: str
    rule: Rule
    subject: str = Field(description="For most rules, an endpoint's id.")
    severity: Severity
    state: Literal["open", "acknowledged", "muted", "recovering", "resolved", "closed"]
    title: Worded
    detail: Worded
    advice: Worded
    opened_at: datetime
    acknowledged_by: str | None
    muted_until: datetime | None
    resolved_at: datetime | None

    @classmethod
    def from_alert(cls, alert: Alert) -> "AlertRow":
        return AlertRow.of(alert, connection=alert.connection.name, **alert.mute)


class AlertStep(Shape):
    at: datetime
    text: Worded


class AlertDetail(AlertRow):
    history: list[AlertStep]


class Alerts(Mirrored):
    items: list[AlertRow]
    next: str | None


class Mute(Shape):
    minutes: StrictInt = Field(description="From a minute to a week.")


@blueprint.get("/alerts")
@operation(Role.VIEWER, Alerts, query=AlertQuery)
def list_alerts() -> dict[str, Any]:
    """List the open alerts, oldest first, or the past ones, newest first."""
    chosen = scope.connection()
    if request.args.get("show") == "past":
        page = queries.past(chosen, *reading.paging())
    else:
        found = queries.open_alerts([chosen] if chosen else scope.all_connections())
        page = reading.paged(found, lambda alert: alert.id)
    unchecked = [
        f"{each.name}: the alert rules are not being checked."
        for each in queries.unchecked(scope.shown_connections())
    ]
    items = [AlertRow.from_alert(each) for each in page.items]
    return Alerts(items=items, next=page.next, warnings=[*freshness.warnings(chosen), *unchecked]).wire()


@blueprint.get(ONE)
@operation(Role.VIEWER, AlertDetail)
def show(id: int) -> dict[str, Any]:
    """Show an alert, with its history."""
    return _detail(queries.get(id))


@blueprint.post(f"{ONE}/acknowledge")
@operation(Role.OPERATOR, AlertDetail)
def acknowledge(id: int) -> dict[str, Any]:
    """Say that someone is on it, so that it is not repeated."""
    actions.acknowledge(alert := queries.get(id), actor())
    return _detail(alert)


@blueprint.post(f"{ONE}/mute")
@operation(Role.OPERATOR, AlertDetail, body=Mute)
def mute(id: int) -> dict[str, Any]:
    """Mute an alert for a time."""
    actions.mute(alert := queries.get(id), reading.body(Mute).minutes, actor())
    return _detail(alert)


@blueprint.post(f"{ONE}/unmute")
@operation(Role.OPERATOR, AlertDetail)
def unmute(id: int) -> dict[str, Any]:
    """End a mute."""
    actions.unmute(alert := queries.get(id), actor())
    return _detail(alert)


def _detail(alert: Alert) -> dict[str, Any]:
    history = [AlertStep.of(each) for each in queries.history(alert)]
    return AlertDetail(**dict(AlertRow.from_alert(alert)), history=history).wire()
