"""Capture: its health and gaps, turning it on and off, and rotating its secret."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dashboard import settings
from dashboard.accounts.models import Role
from dashboard.core.addresses import is_loopback
from dashboard.core.database import db
from dashboard.core.i18n import _
from dashboard.entrypoints.web import forms, guidance, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.capture_cards import capture_card
from dashboard.entrypoints.web.endpoint_forms import EventTypesForm
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.queries import subscribed_types
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, CapturePhase
from dashboard.operations.capture import actions

blueprint = Blueprint("captures", __name__, url_prefix="/capture")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    return htmx.render(
        "captures/index.html",
        cards=[capture_card(connection) for connection in scope.shown_connections()],
        days=settings.current().payload_days,
    )


@blueprint.route("/on/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def turn_on(id: int) -> ResponseReturnValue:
    connection, address = db.get_or_404(Connection, id), actions.address()
    if request.method != "POST":
        offered = connection.profile.event_types
        return render_template(
            "captures/turn_on.html",
            connection=connection,
            address=address,
            obstacle=connection.why_read_only or actions.address_problem(),
            current=queries.current(connection),
            standing=actions.before_turning_on(connection),
            loopback=address and is_loopback(address),
            form=forms.for_page(
                EventTypesForm, offered=offered, event=subscribed_types(connection) or offered
            ),
            days=settings.current().payload_days,
        )
    capture = actions.turn_on(connection, forms.read(EventTypesForm).event_types, actor(), forms.seen())
    if capture.phase is not CapturePhase.ON:
        return _done(capture, None)
    done = _("Capture is on for %(connection)s.", connection=connection.name)
    return go_to(guidance.guide_or(link("captures.index", connection)), done)


@blueprint.post("/<key:id>/rotate")
@requires(Role.ADMIN)
def rotate(id: int) -> ResponseReturnValue:
    actions.rotate(capture := queries.get(id), actor(), forms.seen())
    return _done(
        capture, _("Capture has a new secret on %(connection)s.", connection=capture.connection.name)
    )


@blueprint.post("/<key:id>/off")
@requires(Role.ADMIN)
def turn_off(id: int) -> ResponseReturnValue:
    actions.turn_off(capture := queries.get(id), actor(), forms.seen())
    done = _(
        "That capture is off on %(connection)s. Its events stay until they expire.",
        connection=capture.connection.name,
    )
    return _done(capture, done)


def _done(capture: Capture, message: str | None) -> ResponseReturnValue:
    return go_to(link("captures.index", capture.connection), message)
