"""The demo's panel, which steers the simulated receivers. It is registered in the demo only."""

from datetime import datetime

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import htmx, scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.replies import go_back
from dashboard.entrypoints.web.simulator_client import control
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.providers.values import EndpointStatus

blueprint = Blueprint("demo", __name__, url_prefix="/demo")


OUTCOMES = {
    "processed": ("healthy", lazy_gettext("Processed")),
    "duplicate": ("inactive", lazy_gettext("Dropped as a duplicate")),
    "processed_twice": ("failing", lazy_gettext("Processed a second time")),
}
"""Each with the status whose colour it takes."""


class FromSimulator(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class HandledRequest(FromSimulator):
    key: str
    event_type: str
    at: datetime
    outcome: str


class SimulatedReceiver(FromSimulator):
    endpoint_id: str
    failing: int | str | None
    secret: str | None
    has_current_secret: bool
    processed: int
    duplicates: int
    processed_twice: int
    handled: list[HandledRequest] = []


@blueprint.get("")
@requires(Role.OPERATOR)
def panel() -> str:
    simulated = [SimulatedReceiver.model_validate(each) for each in control("GET", "receivers")]
    spare_url = control("GET", "spare")["url"]
    active = {
        endpoint.provider_id: endpoint
        for endpoint in endpoints.list_app_endpoints(None)
        if endpoint.status is not EndpointStatus.INACTIVE
    }
    return render_template(
        "demo/receivers.html",
        receivers=[(active[each.endpoint_id], each) for each in simulated if each.endpoint_id in active],
        spare_url=spare_url,
    )


@blueprint.get("/receivers/<id>")
@requires(Role.OPERATOR)
def show(id: str) -> str:
    receiver = SimulatedReceiver.model_validate(control("GET", f"receivers/{scope.endpoint(id).provider_id}"))
    return htmx.render(
        "demo/receiver.html", endpoint=scope.endpoint(id), receiver=receiver, outcomes=OUTCOMES
    )


@blueprint.post("/receivers/<id>/<any(break, fix, secret, exhaust):verb>")
@requires(Role.OPERATOR)
def steer(id: str, verb: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    secret = request.form.get("secret", "").strip()
    if verb == "secret" and not secret:
        raise BadInput(_("Paste the new secret first."))
    name = endpoint.label
    route, body, outcome = {
        "break": ("receivers", {"failing": 503}, _("%(endpoint)s now answers 503.", endpoint=name)),
        "fix": ("receivers", {"failing": None}, _("%(endpoint)s is fixed.", endpoint=name)),
        "secret": (
            "receivers",
            {"secret": secret},
            _("%(endpoint)s has been given that secret.", endpoint=name),
        ),
        "exhaust": ("exhaust", {}, _("%(endpoint)s has had all its remaining attempts.", endpoint=name)),
    }[verb]
    control("POST", f"{route}/{endpoint.provider_id}", body)
    return go_back(outcome)


@blueprint.post("/retry-now")
@requires(Role.OPERATOR)
def retry_now() -> ResponseReturnValue:
    control("POST", "retry-now", {})
    return go_back(_("Every waiting retry is due now."))


@blueprint.post("/emit")
@requires(Role.OPERATOR)
def emit() -> ResponseReturnValue:
    for connection in scope.shown_connections():
        control("POST", "emit", {"provider": connection.provider})
    return go_back(_("An event is on its way to every active endpoint."))
