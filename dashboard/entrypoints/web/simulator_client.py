"""Calls the control routes of the demo's simulator."""

from typing import Any

import requests
from flask import current_app

from dashboard.core.errors import NotFound, UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import stop_reading


def control(method: str, path: str, body: object = None) -> Any:
    stop_reading()
    with requests.Session() as session:
        session.trust_env = False
        reply = session.request(
            method, f"{current_app.config['SIMULATOR_URL']}/_control/{path}", json=body, timeout=60
        )
    if reply.status_code == requests.codes.not_found:
        raise NotFound(_("No simulated receiver answers for that endpoint."))
    if not reply.ok:
        raise UserError(_("The simulator refused that (%(status)s).", status=reply.status_code))
    return reply.json() if reply.content else None
