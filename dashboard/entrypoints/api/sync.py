"""How sync is doing, and what an operator can ask of it."""

from datetime import datetime
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.entrypoints.api import connections, reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, InConnection, Listing, Paging, WithReason
from dashboard.entrypoints.api.shapes import Shape, Worded
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import absences, actions, freshness
from dashboard.mirror.sync.freshness import SyncState
from dashboard.operations import connecting

blueprint = Blueprint("api_sync", __name__)


class SyncRow(Shape):
    connection: str
    connection_id: int
    state: SyncState
    problem: Worded | None
    checked_at: datetime | None = Field(description="Every endpoint has been checked for failures since.")
    complete_at: datetime | None = Field(description="Everything has been read in full since.")
    busy: bool = Field(description="A pass that was asked for has yet to begin, or a full one is running.")
    unreadable: int
    missing: dict[str, int] = Field(description="By endpoint, the known deliveries that its list lacks.")

    @classmethod
    def from_connection(cls, connection: Connection) -> "SyncRow":
        found = freshness.freshness_of(connection)
        missing = {endpoint.provider_id: count for endpoint, count in found.missing_by_endpoint.items()}
        return SyncRow.of(found, connection=connection.name, connection_id=connection.id, missing=missing)


class SyncRows(Listing[SyncRow]):
    pass


class AcceptedAsMissing(Shape):
    accepted: int


@blueprint.get("/sync")
@operation(Role.VIEWER, SyncRows, query=Paging)
def show() -> dict[str, Any]:
    """Say how fresh each connection's copy is."""
    page = reading.paged(scope.shown_connections(), lambda each: each.id)
    return SyncRows(items=list(map(SyncRow.from_connection, page.items)), next=page.next).wire()


@blueprint.post("/sync")
@operation(Role.OPERATOR, SyncRows, status=202, query=InConnection)
def now() -> ResponseReturnValue:
    """Ask the worker for a full pass."""
    actions.sync_now(shown := scope.shown_connections())
    return SyncRows(items=list(map(SyncRow.from_connection, shown)), next=None).wire(), 202


@blueprint.post(f"/connections/{NUMBER}/sign-in")
@operation(Role.OPERATOR, SyncRow, status=202)
def try_again(id: int) -> ResponseReturnValue:
    """Sign in once more with a password that was refused."""
    connecting.try_again(connection := connections.numbered(id), actor())
    return SyncRow.from_connection(connection).wire(), 202


@blueprint.post("/endpoints/<id>/accept-missing")
@operation(Role.OPERATOR, AcceptedAsMissing, query=InConnection, body=WithReason)
def accept_missing(id: str) -> dict[str, Any]:
    """End the warning about the deliveries that an endpoint's list lacks now."""
    count = absences.accept(scope.endpoint(id), reading.body(WithReason).reason, actor())
    return AcceptedAsMissing(accepted=count).wire()
