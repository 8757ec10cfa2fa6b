"""Suspensions, and reconciling what capture could not see of one."""

from datetime import datetime
from typing import Any

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.database import among
from dashboard.core.paging import newest_first
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Paging
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.operations.endpoints import reconciling

blueprint = Blueprint("api_suspensions", __name__)
ONE = f"/suspensions/{NUMBER}"


class SuspensionRow(Shape):
    id: int = Field(description="`GET /dead-letters?suspension=` lists its events.")
    connection: str
    endpoint_id: str
    began_after: datetime | None
    began_by: datetime
    ended_by: datetime | None
    in_force: bool
    blind_spots: dict[str, list[str]] = Field(description="What capture could not see, with its event types.")
    awaits_reconciling: bool
    reconciled_at: datetime | None
    reconciled_by: str | None
    reconciled_note: str | None

    @classmethod
    def from_suspension(cls, suspension: Suspension) -> "SuspensionRow":
        endpoint = suspension.endpoint
        return SuspensionRow.of(
            suspension, connection=endpoint.connection.name, endpoint_id=endpoint.provider_id
        )


class Suspensions(Mirrored):
    items: list[SuspensionRow]
    next: str | None


class Reconciliation(Shape):
    note: str = Field(description="What you checked, and what you found.")


@blueprint.get("/suspensions")
@operation(Role.VIEWER, Suspensions, query=Paging)
def list_suspensions() -> dict[str, Any]:
    """List suspensions, newest first."""
    shown = Suspension.endpoint.has(among(Endpoint.connection_id, scope.shown_connections()))
    page = newest_first(Suspension, Suspension.began_by, [shown], *reading.paging())
    return Suspensions(items=list(map(SuspensionRow.from_suspension, page.items)), next=page.next).wire()


@blueprint.get(ONE)
@operation(Role.VIEWER, SuspensionRow)
def show(id: int) -> dict[str, Any]:
    """Show a suspension."""
    return SuspensionRow.from_suspension(suspensions.get(id)).wire()


@blueprint.post(f"{ONE}/reconcile")
@operation(Role.OPERATOR, SuspensionRow, body=Reconciliation)
def reconcile(id: int) -> dict[str, Any]:
    """Say that what capture could not see has been dealt with."""
    reconciling.close(suspension := suspensions.get(id), reading.body(Reconciliation).note, actor())
    return SuspensionRow.from_suspension(suspension).wire()


@blueprint.post(f"{ONE}/reopen")
@operation(Role.OPERATOR, SuspensionRow)
def reopen(id: int) -> dict[str, Any]:
    """Say that a suspension must be reconciled again."""
    reconciling.reopen(suspension := suspensions.get(id), actor())
    return SuspensionRow.from_suspension(suspension).wire()
