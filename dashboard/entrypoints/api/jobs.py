"""The list of redeliveries, replays and bulk dismissals."""

from datetime import datetime
from typing import Any

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import Listing, Paging, paging
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.operations.recovery import queries
from dashboard.operations.recovery.models import JobState, Purpose

blueprint = Blueprint("api_jobs", __name__)


class JobSummary(Shape):
    id: int
    connection: str
    purpose: Purpose = Field(description="Says whether it is under /redeliveries, /replays or /dismissals.")
    state: JobState
    actor: str
    total: int
    started_at: datetime | None
    finished_at: datetime | None


class Jobs(Listing[JobSummary]):
    pass


@blueprint.get("/jobs")
@operation(Role.VIEWER, Jobs, query=Paging)
def list_jobs() -> dict[str, Any]:
    """List the jobs that were started, newest first."""
    page = queries.page(scope.connection(), *paging())
    items = [JobSummary.of(each, connection=each.connection.name) for each in page.items]
    return Jobs(items=items, next=page.next).wire()
