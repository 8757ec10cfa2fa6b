"""Endpoints: the list, one endpoint, registering, deactivating and reactivating."""

import re
import secrets

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.entrypoints.web import forms, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.charts import Chart
from dashboard.entrypoints.web.endpoint_forms import RegistrationForm
from dashboard.entrypoints.web.endpoint_table import full_table
from dashboard.entrypoints.web.links import here, page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.ledger.models import Kind
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries, suspensions
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health.situation import Situation, endpoint_healths
from dashboard.monitoring.incidents import causes
from dashboard.monitoring.incidents import queries as incidents
from dashboard.operations.deactivation_impact import DeactivationImpact
from dashboard.operations.endpoint_moves import actions as moving
from dashboard.operations.endpoint_moves import queries as moves
from dashboard.operations.endpoint_moves.models import EndpointMove
from dashboard.operations.endpoints import registering, switching
from dashboard.operations.rotation import queries as cutovers
from dashboard.operations.rotation import rotating

blueprint = Blueprint("endpoints", __name__, url_prefix="/endpoints")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    return htmx.render(
        "endpoints/index.html", tables=[full_table(Situation(each)) for each in scope.shown_connections()]
    )


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    if endpoint.is_capture:
        return go_to(page_of(endpoint))
    chart, cutover = Chart([endpoint]), cutovers.open_cutover(endpoint)
    return htmx.render(
        "endpoints/show.html",
        endpoint=endpoint,
        connection=endpoint.connection,
        health=chart.over_its_range(endpoint_healths([endpoint]))[0],
        causes=causes.by_cause([endpoint]),
        incidents=incidents.recent(endpoint),
        chart=chart,
        cutover=cutover,
        moves=moves.involving(endpoint),
        doubted=[each for each in cutovers.left_in_doubt(endpoint.connection) if each.endpoint is endpoint],
        rotations={each: cutovers.calls(each) for each in cutovers.history(endpoint)},
        suspensions=suspensions.list_suspensions(endpoint),
        ongoing=suspensions.ongoing(endpoint),
        unconfirmed=switching.unconfirmed_call(endpoint, Kind.REACTIVATE),
    )


@blueprint.route("/new", methods=["GET", "POST"])
@blueprint.route("/new/for-move/<key:move_id>", methods=["GET", "POST"])
@requires(Role.OPERATOR)
def register(move_id: int | None = None) -> ResponseReturnValue:
    """Check a new endpoint, and register it once the reader has confirmed it."""
    move = None if move_id is None else moves.get(move_id)
    shown = [move.old.connection] if move else scope.shown_connections()
    if len(shown) != 1:
        return redirect(url_for(".index"))  # It has a button for each connection.
    connection = shown[0]
    if request.method != "POST":
        return _registration_page(connection, move)
    form = forms.read(RegistrationForm)
    forms.seen().require(_("This connection"), connection=connection.id)
    url, nonce, form_page = form.url.data or "", form.nonce.data, here()
    if form.change.data:
        confirmed = [name for name in (form.other_events.data or "").split(", ") if name]
        forms.hand_over(typed=[("url", url), *(("event", name) for name in confirmed)])
        return go_to(form_page)
    if nonce is None:
        url, events = registering.review(connection, url, form.event_types)
        return go_to(
            form_page, show={"url": url, "events": ", ".join(events), "nonce": secrets.token_hex(16)}
        )
    if not re.fullmatch(r"[0-9a-f]{32}", nonce):
        raise BadInput(_("The form was damaged. Reload the page, and try again."))
    if move:
        moving.register(move, url, nonce, actor(), form.event_types)
        return go_to(page_of(move))
    return go_to(page_of(registering.register(connection, url, nonce, actor(), form.event_types)))


@blueprint.post("/<id>/rotate")
@requires(Role.OPERATOR)
def begin_rotation(id: str) -> ResponseReturnValue:
    return go_to(page_of(rotating.begin(scope.endpoint(id), actor())))


@blueprint.route("/<id>/deactivate", methods=["GET", "POST"])
@requires(Role.OPERATOR)
def deactivate(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    switching.refuse_capture(endpoint)
    impact = DeactivationImpact(endpoint)
    move, warnings = impact.move, impact.warnings
    if request.method != "POST":
        return render_template(
            "endpoints/deactivate.html",
            endpoint=endpoint,
            connection=endpoint.connection,
            impact=impact,
            move=move,
            warnings=warnings,
            unconfirmed=switching.unconfirmed_call(endpoint, Kind.DEACTIVATE),
        )
    forms.seen().require(_("The effect of deactivating"), **warnings)
    switching.deactivate(endpoint, request.form["host"], actor(), overriding=scope.overriding())
    return go_to(
        page_of(move or endpoint),
        _("%(endpoint)s is deactivated on %(connection)s.", **_names(endpoint)),
    )


@blueprint.post("/<id>/reactivate")
@requires(Role.OPERATOR)
def reactivate(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    switching.reactivate(endpoint, actor(), overriding=scope.overriding(), seen=forms.seen())
    ended = [] if endpoint.is_capture else suspensions.list_suspensions(endpoint, limit=1)
    next_step = page_of(ended[0] if ended else endpoint)
    return go_to(next_step, _("%(endpoint)s is active again on %(connection)s.", **_names(endpoint)))


def _names(endpoint: Endpoint) -> dict[str, str]:
    return {"endpoint": endpoint.label, "connection": endpoint.connection.name}


def _registration_page(connection: Connection, move: EndpointMove | None) -> str:
    typed, offered = forms.typed(), connection.profile.event_types
    ticked = typed.getlist("event") or (move and move.old.event_types) or []
    form = forms.for_page(RegistrationForm, offered=offered, url=typed.get("url"), event=ticked)
    rivals = [move.old] if move else queries.list_app_endpoints(connection)
    active = [each for each in rivals if each.active]
    return render_template(
        "endpoints/register.html", connection=connection, active=active, form=form, move=move
    )
