"""What the overview says needs action, and confirming a change that was made outside Hookwatch."""

from datetime import datetime
from typing import Any

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import Paging
from dashboard.entrypoints.api.shapes import Shape, Worded
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.health import actions
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.situation import Situation

blueprint = Blueprint("api_findings", __name__)


class FindingName(Shape):
    connection: str
    kind: FindingKind
    key: str = Field(description="What tells it from others of its kind: for most, an endpoint's id.")


class FindingRow(FindingName):
    title: Worded
    detail: Worded
    advice: Worded
    since: datetime | None
    confirmable: bool


class FindingRows(Mirrored):
    items: list[FindingRow]
    next: str | None


@blueprint.get("/findings")
@operation(Role.VIEWER, FindingRows, query=Paging)
def list_findings() -> dict[str, Any]:
    """List what is wrong now, by connection."""
    rows = [
        FindingRow.of(finding, connection=connection.name)
        for connection in scope.shown_connections()
        for finding in Situation(connection).findings
    ]
    page = reading.paged(enumerate(rows), lambda numbered: numbered[0])
    return FindingRows(items=[row for _number, row in page.items], next=page.next).wire()


@blueprint.post("/findings/confirm")
@operation(Role.OPERATOR, FindingName, body=FindingName)
def confirm() -> dict[str, Any]:
    """Say that a change made outside Hookwatch was meant."""
    asked = reading.body(FindingName)
    if (connection := connections.chosen(asked.connection)) is None:
        raise BadInput("Give the finding's connection.")
    actions.confirm_change(connection, asked.kind, asked.key, actor())
    return asked.wire()
