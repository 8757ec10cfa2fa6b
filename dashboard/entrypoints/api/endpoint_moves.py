"""The checklist that moves an endpoint to a new URL."""

import secrets
from datetime import datetime
from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.entrypoints.api import reading, rotations
from dashboard.entrypoints.api.endpoints import Registration
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, InConnection
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.operations.endpoint_moves import actions, arriving, queries
from dashboard.operations.endpoint_moves.models import EndpointMove, MoveEnding, MoveStep
from dashboard.operations.endpoint_moves.progress import MoveProgress

blueprint = Blueprint("api_endpoint_moves", __name__)
ONE = f"/endpoint-moves/{NUMBER}"


class MoveRow(Shape):
    id: int
    connection: str
    endpoint_id: str
    to: str | None = Field(description="The new endpoint's id.")
    rotation: int | None = Field(description="The rotation that gets the new endpoint its secret.")
    step: MoveStep
    unfinished: int = Field(description="The old endpoint's deliveries that are still being tried.")
    dead_letters: int
    cancelled: int
    started_by: str
    started_at: datetime
    closed_at: datetime | None
    ending: MoveEnding | None


class MoveDestination(Shape):
    endpoint: str = Field(description="Another active endpoint of the connection.")


class MoveFinish(Shape):
    reason: str = Field(default="", description="Needed to leave cancelled deliveries behind.")


@blueprint.post("/endpoints/<id>/move")
@operation(Role.OPERATOR, MoveRow, status=201, query=InConnection)
def begin(id: str) -> ResponseReturnValue:
    """Begin to move an endpoint, or get its unfinished move. This changes nothing at the provider."""
    move = actions.begin(scope.endpoint(id), actor())
    return _row(move), 201, {"Location": url_for(".show", id=move.id)}


@blueprint.get(ONE)
@operation(Role.VIEWER, MoveRow)
def show(id: int) -> dict[str, Any]:
    """Show a move's step, and the old endpoint's backlog."""
    return _row(queries.get(id))


@blueprint.post(f"{ONE}/register")
@operation(Role.OPERATOR, MoveRow, body=Registration)
def register(id: int) -> dict[str, Any]:
    """Register the new endpoint. Its secret is with the move's `rotation`."""
    asked, move = reading.body(Registration), queries.get(id)
    actions.register(move, asked.url, secrets.token_hex(16), actor(), asked.events)
    if move.registration:
        rotations.require_secret(move.registration)
    return _row(move)


@blueprint.post(f"{ONE}/choose")
@operation(Role.OPERATOR, MoveRow, body=MoveDestination)
def choose(id: int) -> dict[str, Any]:
    """Lead the move to an endpoint that is registered already."""
    actions.choose(move := queries.get(id), reading.body(MoveDestination).endpoint, actor())
    return _row(move)


@blueprint.post(f"{ONE}/retire")
@operation(Role.OPERATOR, MoveRow)
def retire(id: int) -> dict[str, Any]:
    """Say that the old endpoint is out of use, where its provider cannot deactivate it."""
    actions.retire(move := queries.get(id), actor())
    return _row(move)


@blueprint.post(f"{ONE}/arrived")
@operation(Role.OPERATOR, MoveRow)
def close_arrived(id: int) -> dict[str, Any]:
    """Close the old endpoint's backlog of events that are known to have arrived at the new one."""
    arriving.close_arrived(move := queries.get(id), actor())
    return _row(move)


@blueprint.post(f"{ONE}/reopen")
@operation(Role.OPERATOR, MoveRow)
def reopen_arrived(id: int) -> dict[str, Any]:
    """Put the events that were closed as arrived back in the backlog."""
    arriving.reopen_arrived(move := queries.get(id), actor())
    return _row(move)


@blueprint.post(f"{ONE}/finish")
@operation(Role.OPERATOR, MoveRow, body=MoveFinish)
def finish(id: int) -> dict[str, Any]:
    """Finish a move whose steps are all done."""
    actions.finish(move := queries.get(id), actor(), reading.body(MoveFinish).reason)
    return _row(move)


@blueprint.post(f"{ONE}/abandon")
@operation(Role.OPERATOR, MoveRow)
def abandon(id: int) -> dict[str, Any]:
    """Put a move away. Both endpoints stay as they are."""
    actions.abandon(move := queries.get(id), actor())
    return _row(move)


def _row(move: EndpointMove) -> dict[str, Any]:
    progress = MoveProgress(move)
    return MoveRow.of(
        move,
        connection=move.old.connection.name,
        endpoint_id=move.old.provider_id,
        to=move.new.provider_id if move.new else None,
        rotation=progress.setup.id if progress.setup else None,
        step=progress.step,
        unfinished=progress.unfinished,
        dead_letters=progress.dead_letters,
        cancelled=progress.cancelled,
    ).wire()
