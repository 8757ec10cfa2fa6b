"""Endpoints: the list, one endpoint, registering, deactivating and reactivating."""

import re
import secrets

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput, UserError
from dashboard.entrypoints.web import forms, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.charts import Chart
from dashboard.entrypoints.web.links import link, page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries import health, problems
from dashboard.mirror.endpoints import queries, suspensions
from dashboard.mirror.sync import freshness
from dashboard.monitoring.health.situation import Situation
from dashboard.monitoring.health.stakes import Stakes
from dashboard.operations.endpoints import registering, switching
from dashboard.operations.rotation import queries as cutovers
from dashboard.operations.rotation import rotating

blueprint = Blueprint("endpoints", __name__, url_prefix="/endpoints")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    return htmx.render(
        "endpoints/index.html", situations=[Situation(each) for each in scope.shown_connections()]
    )


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    if endpoint.is_capture:
        return go_to(page_of(endpoint))
    return htmx.render(
        "endpoints/show.html",
        endpoint=endpoint,
        connection=endpoint.connection,
        health=health.of([endpoint])[0],
        fresh=freshness.of(endpoint.connection).fresh,
        problems=problems.of([endpoint]),
        chart=Chart([endpoint]),
        cutover=cutovers.open_cutover(endpoint),
        doubted=[each for each in cutovers.left_in_doubt(endpoint.connection) if each.endpoint is endpoint],
        rotations={each: cutovers.calls(each) for each in cutovers.history(endpoint)},
        suspensions=suspensions.of(endpoint),
        ongoing=suspensions.ongoing(endpoint),
        unconfirmed=switching.unconfirmed_call(endpoint, Kind.REACTIVATE),
    )


@blueprint.route("/new", methods=["GET", "POST"])
@requires(Role.OPERATOR)
def register() -> ResponseReturnValue:
    """The form comes twice. The first time it is only checked, and comes back with a nonce to be confirmed."""
    shown = scope.shown_connections()
    if len(shown) != 1:
        return redirect(url_for(".index"))  # It has a button for each connection.
    connection = shown[0]
    if request.method != "POST":
        active = [each for each in queries.list_app_endpoints(connection) if each.active]
        return render_template("endpoints/register.html", connection=connection, active=active)
    forms.seen().require("The connection", connection=connection.id)
    url, nonce = request.form["url"], request.form.get("nonce")
    form_page = link("endpoints.register", connection)
    if "change" in request.form:
        return go_to(form_page, show={"url": url, "events": request.form["other_events"]})
    if nonce is None:
        url, events = registering.review(connection, url, scope.event_types())
        return go_to(
            form_page, show={"url": url, "events": ", ".join(events), "nonce": secrets.token_hex(16)}
        )
    if not re.fullmatch(r"[0-9a-f]{32}", nonce):
        raise BadInput("The form was damaged. Send it again.")
    return go_to(page_of(registering.register(connection, url, nonce, actor(), scope.event_types())))


@blueprint.post("/<id>/rotate")
@requires(Role.OPERATOR)
def begin_rotation(id: str) -> ResponseReturnValue:
    return go_to(page_of(rotating.begin(scope.endpoint(id), actor())))


@blueprint.route("/<id>/deactivate", methods=["GET", "POST"])
@requires(Role.OPERATOR)
def deactivate(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    if endpoint.is_capture:
        raise UserError("This endpoint is Hookwatch’s own. An admin turns it off from the Capture page.")
    stakes = Stakes(endpoint)
    if request.method != "POST":
        return render_template(
            "endpoints/deactivate.html",
            endpoint=endpoint,
            connection=endpoint.connection,
            stakes=stakes,
            unconfirmed=switching.unconfirmed_call(endpoint, Kind.DEACTIVATE),
        )
    forms.seen().require("What deactivating would affect", **stakes.warnings)
    switching.deactivate(endpoint, request.form["host"], actor(), overriding=scope.overriding())
    return go_to(page_of(endpoint), f"{endpoint.label} is deactivated on {endpoint.connection.name}.")


@blueprint.post("/<id>/reactivate")
@requires(Role.OPERATOR)
def reactivate(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    switching.reactivate(endpoint, actor(), overriding=scope.overriding(), seen=forms.seen())
    return go_to(page_of(endpoint), f"{endpoint.label} is active again on {endpoint.connection.name}.")
