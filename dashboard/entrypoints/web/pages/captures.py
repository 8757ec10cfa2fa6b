"""Capture: its health and gaps, turning it on and off, and rotating its secret."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dashboard import settings
from dashboard.accounts.models import Role
from dashboard.core.addresses import is_loopback
from dashboard.core.database import db
from dashboard.entrypoints.web import forms, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.ledger.models import Kind
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.queries import subscribed_types
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, Phase
from dashboard.monitoring.health.capture import CaptureHealth
from dashboard.operations.capture import actions
from dashboard.operations.endpoints import switching

blueprint = Blueprint("captures", __name__, url_prefix="/capture")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    return htmx.render(
        "captures/index.html",
        healths=[CaptureHealth(connection) for connection in scope.shown_connections()],
        address=actions.address(),
        days=settings.current().payload_days,
        ongoing_suspension=suspensions.ongoing,
        unconfirmed_reactivation=lambda endpoint: switching.unconfirmed_call(endpoint, Kind.REACTIVATE),
    )


@blueprint.route("/on/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def turn_on(id: int) -> ResponseReturnValue:
    connection, address = db.get_or_404(Connection, id), actions.address()
    if request.method != "POST":
        return render_template(
            "captures/turn_on.html",
            connection=connection,
            address=address,
            obstacle=connection.why_read_only or actions.address_problem(),
            current=queries.current(connection),
            standing=actions.before_turning_on(connection),
            loopback=address and is_loopback(address),
            ticked=subscribed_types(connection) or list(connection.profile.event_types),
            days=settings.current().payload_days,
        )
    capture = actions.turn_on(connection, scope.event_types(), actor(), forms.seen())
    return _done(capture, f"Capture is on for {connection.name}." if capture.phase is Phase.ON else None)


@blueprint.post("/<key:id>/rotate")
@requires(Role.ADMIN)
def rotate(id: int) -> ResponseReturnValue:
    actions.rotate(capture := queries.get(id), actor(), forms.seen())
    return _done(capture, f"Capture has a new secret on {capture.connection.name}.")


@blueprint.post("/<key:id>/off")
@requires(Role.ADMIN)
def turn_off(id: int) -> ResponseReturnValue:
    actions.turn_off(capture := queries.get(id), actor(), forms.seen())
    return _done(
        capture, f"That capture is off on {capture.connection.name}. Its events stay until they expire."
    )


def _done(capture: Capture, message: str | None) -> ResponseReturnValue:
    return go_to(link("captures.index", capture.connection), message)
