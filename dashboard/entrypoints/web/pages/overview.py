"""The overview: what needs action, then the traffic, then each endpoint."""

from flask import Blueprint, redirect, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import access, alarm, htmx, scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.charts import Chart
from dashboard.monitoring.health.situation import Situation, most_urgent_first
from dashboard.providers.protocol import Capability

blueprint = Blueprint("overview", __name__)


@blueprint.get("/")
@requires(Role.VIEWER)
def index() -> ResponseReturnValue:
    if not scope.all_connections() and access.may(Role.ADMIN) and not htmx.is_htmx():
        return redirect(url_for("connections.new"))
    situations = [Situation(connection) for connection in scope.shown_connections()]
    concerns = [each for each in most_urgent_first(situations) if not alarm.is_written_off(each)]
    return htmx.render(
        "overview/index.html",
        situations=situations,
        concerns=concerns,
        alerts=alarm.beside(concerns),
        charts={
            each: Chart(each.endpoints) for each in situations if each.connection.can(Capability.HISTORY)
        },
    )
