"""The demo's panel, which steers the simulated receivers. It is registered in the demo only."""

from typing import Any

import requests
from flask import Blueprint, current_app, render_template, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput, UserError
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.replies import go_back
from dashboard.mirror.endpoints import queries as endpoints

blueprint = Blueprint("demo", __name__, url_prefix="/demo")


@blueprint.get("")
@requires(Role.OPERATOR)
def panel() -> str:
    known = {endpoint.provider_id: endpoint for endpoint in endpoints.list_app_endpoints(None)}
    receivers = [
        {**each, "endpoint": known[each["endpointId"]]}
        for each in _control("GET", "receivers")
        if each["endpointId"] in known
    ]
    return render_template("demo/receivers.html", receivers=receivers)


@blueprint.post("/receivers/<id>/<any(break, mend, secret, exhaust):verb>")
@requires(Role.OPERATOR)
def steer(id: str, verb: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    secret = request.form.get("secret", "").strip()
    if verb == "secret" and not secret:
        raise BadInput("Paste the new secret first.")
    route, body, outcome = {
        "break": ("receivers", {"failing": 503}, "now answers 503"),
        "mend": ("receivers", {"failing": None}, "is mended"),
        "secret": ("receivers", {"secret": secret}, "has been given that secret"),
        "exhaust": ("exhaust", {}, "has had all its remaining attempts"),
    }[verb]
    _control("POST", f"{route}/{endpoint.provider_id}", body)
    return go_back(f"{endpoint.label} {outcome}.")


@blueprint.post("/retry-now")
@requires(Role.OPERATOR)
def retry_now() -> ResponseReturnValue:
    _control("POST", "retry-now", {})
    return go_back("Every waiting retry is due now.")


@blueprint.post("/emit")
@requires(Role.OPERATOR)
def emit() -> ResponseReturnValue:
    for connection in scope.shown_connections():
        _control("POST", "emit", {"provider": connection.provider})
    return go_back("An event is on its way to every active endpoint.")


def _control(method: str, path: str, body: object = None) -> Any:
    with requests.Session() as session:
        session.trust_env = False
        reply = session.request(
            method, f"{current_app.config['SIMULATOR_URL']}/_control/{path}", json=body, timeout=30
        )
    if not reply.ok:
        raise UserError(f"The simulator refused that ({reply.status_code}).")
    return reply.json() if reply.content else None
