"""Endpoints: listing, registering, naming, deactivating and reactivating."""

import secrets
from dataclasses import asdict, replace
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.database import among
from dashboard.core.errors import BadInput
from dashboard.core.paging import newest_first
from dashboard.core.parameters import Parameters
from dashboard.entrypoints.api import reading, rotations
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import Filtering, InConnection, RowNumber
from dashboard.entrypoints.api.shapes import EndpointRow, Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.mirror.endpoints import details
from dashboard.mirror.endpoints.details import EndpointDetails
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import freshness
from dashboard.operations.deactivation_impact import DeactivationImpact
from dashboard.operations.endpoints import registering, switching
from dashboard.providers.values import EndpointStatus

blueprint = Blueprint("api_endpoints", __name__)


class EndpointQuery(Filtering):
    status: list[str] = Field(default=[], description="Such as `active`.")


class Endpoints(Mirrored):
    items: list[EndpointRow]
    next: str | None


class EndpointDetail(EndpointRow, Mirrored):
    events: list[str] | None = Field(description="Null if it is sent every event.")
    rotation: int | None = Field(description="Its unfinished rotation.")
    move: int | None = Field(description="Its unfinished move.")
    unconfirmed_calls: dict[str, int] = Field(description="By kind, the calls whose reply was lost.")
    deactivation_warnings: list[str] = Field(
        description="What deactivating would cut short: `last_active`, `dead_letters`, `rotation`, `job_<id>`,"
        " and `move_unproven` until a delivery has succeeded at the endpoint that replaces it."
    )


class Registration(Shape):
    url: str = Field(description="It must be public, and start with https://.")
    events: list[str] = Field(default=[], description="The event types, if the provider lets you choose.")


class NewEndpoint(Registration):
    connection: str | None = Field(default=None, description="Needed if there are several.")


class DetailsChange(Shape):
    """A field that is left out stays. An empty one is cleared."""

    name: str | None = None
    owner: str | None = None
    runbook_url: str | None = None


class Switch(Shape):
    overriding: RowNumber | None = Field(
        default=None, description="One of `unconfirmedCalls`, to make it again."
    )


class Deactivation(Switch):
    host: str = Field(description="The endpoint's host name, to confirm. It cannot be undone.")


@blueprint.get("/endpoints")
@operation(Role.VIEWER, Endpoints, query=EndpointQuery)
def list_endpoints() -> dict[str, Any]:
    """List endpoints, newest first."""
    statuses = Parameters(scope.pairs("limit"), ("connection", "status")).choices("status", EndpointStatus)
    conditions = [
        among(Endpoint.connection_id, scope.shown_connections()),
        Endpoint.status.in_(statuses or list(EndpointStatus)),
    ]
    page = newest_first(Endpoint, Endpoint.created_at, conditions, *reading.paging())
    return Endpoints(items=[EndpointRow.from_endpoint(each) for each in page.items], next=page.next).wire()


@blueprint.post("/endpoints")
@operation(Role.OPERATOR, rotations.RotationDetail, status=201, query=InConnection, body=NewEndpoint)
def register() -> ResponseReturnValue:
    """Register an endpoint. The answer is the rotation that holds its first secret."""
    asked = reading.body(NewEndpoint)
    named = reading.named_connection(asked.connection)
    shown = [named] if named else scope.shown_connections()
    if len(shown) != 1:
        raise BadInput(f"Choose the connection: {', '.join(each.name for each in shown) or 'there is none'}.")
    cutover = registering.register(shown[0], asked.url, secrets.token_hex(16), actor(), asked.events)
    rotations.require_secret(cutover)
    return rotations.created(cutover)


@blueprint.get("/endpoints/<id>")
@operation(Role.VIEWER, EndpointDetail, query=InConnection)
def show(id: str) -> dict[str, Any]:
    """Show an endpoint, with what is under way at it."""
    return _detail(scope.endpoint(id))


@blueprint.post("/endpoints/<id>/details")
@operation(Role.OPERATOR, EndpointDetail, query=InConnection, body=DetailsChange)
def change_details(id: str) -> dict[str, Any]:
    """Set an endpoint's name, owner or runbook."""
    stored = EndpointDetails.from_endpoint(endpoint := scope.endpoint(id))
    typed = replace(stored, **reading.changes(reading.body(DetailsChange)))
    details.save(endpoint, typed, actor(), reading.as_read(asdict(stored)))
    return _detail(endpoint)


@blueprint.post("/endpoints/<id>/deactivate")
@operation(Role.OPERATOR, EndpointDetail, query=InConnection, body=Deactivation)
def deactivate(id: str) -> dict[str, Any]:
    """Deactivate an endpoint for good."""
    asked, endpoint = reading.body(Deactivation), scope.endpoint(id)
    switching.refuse_capture(endpoint)
    switching.deactivate(endpoint, asked.host, actor(), overriding=asked.overriding)
    return _detail(endpoint)


@blueprint.post("/endpoints/<id>/reactivate")
@operation(Role.OPERATOR, EndpointDetail, query=InConnection, body=Switch)
def reactivate(id: str) -> dict[str, Any]:
    """End an endpoint's suspension."""
    switching.reactivate(endpoint := scope.endpoint(id), actor(), overriding=reading.body(Switch).overriding)
    return _detail(endpoint)


def _detail(endpoint: Endpoint) -> dict[str, Any]:
    impact = DeactivationImpact(endpoint)
    calls = (switching.unconfirmed_call(endpoint, kind) for kind in switching.STATUS_AFTER)
    return EndpointDetail(
        **dict(EndpointRow.from_endpoint(endpoint)),
        events=endpoint.event_types,
        rotation=impact.cutover.id if impact.cutover else None,
        move=impact.move.id if impact.move else None,
        unconfirmed_calls={call.kind.value: call.id for call in calls if call},
        deactivation_warnings=list(impact.warnings),
        warnings=freshness.warnings(endpoint.connection),
    ).wire()
