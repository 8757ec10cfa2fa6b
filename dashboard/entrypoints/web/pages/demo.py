"""The demo's panel, which steers the simulated receivers. It is registered in the demo only."""

from dataclasses import dataclass
from typing import Any

import requests
from flask import Blueprint, current_app, render_template, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import stop_reading
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.replies import go_back
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint

blueprint = Blueprint("demo", __name__, url_prefix="/demo")


@dataclass(frozen=True)
class Receiver:
    endpoint: Endpoint
    failing: bool
    has_current_secret: bool


@blueprint.get("")
@requires(Role.OPERATOR)
def panel() -> str:
    simulated = _control("GET", "receivers")
    known = {endpoint.provider_id: endpoint for endpoint in endpoints.list_app_endpoints(None)}
    receivers = [
        Receiver(known[each["endpointId"]], bool(each["failing"]), each["hasCurrentSecret"])
        for each in simulated
        if each["endpointId"] in known
    ]
    return render_template("demo/receivers.html", receivers=receivers)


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
    _control("POST", f"{route}/{endpoint.provider_id}", body)
    return go_back(outcome)


@blueprint.post("/retry-now")
@requires(Role.OPERATOR)
def retry_now() -> ResponseReturnValue:
    _control("POST", "retry-now", {})
    return go_back(_("Every waiting retry is due now."))


@blueprint.post("/emit")
@requires(Role.OPERATOR)
def emit() -> ResponseReturnValue:
    for connection in scope.shown_connections():
        _control("POST", "emit", {"provider": connection.provider})
    return go_back(_("An event is on its way to every active endpoint."))


def _control(method: str, path: str, body: object = None) -> Any:
    stop_reading()
    with requests.Session() as session:
        session.trust_env = False
        reply = session.request(
            method, f"{current_app.config['SIMULATOR_URL']}/_control/{path}", json=body, timeout=30
        )
    if not reply.ok:
        raise UserError(_("The simulator refused that (%(status)s).", status=reply.status_code))
    return reply.json() if reply.content else None
