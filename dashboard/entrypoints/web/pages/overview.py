"""The overview: what needs action, then the traffic, then each endpoint."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.entrypoints.web import access, forms, guidance, htmx, needs_action, open_alerts, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.endpoint_table import overview_table
from dashboard.entrypoints.web.replies import go_back
from dashboard.monitoring.all_clear import holds_back_good_news, is_all_clear
from dashboard.monitoring.health import actions
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.situation import Situation
from dashboard.monitoring.incidents import queries as incidents

blueprint = Blueprint("overview", __name__)


@blueprint.get("/")
@requires(Role.VIEWER)
def index() -> ResponseReturnValue:
    if not scope.all_connections() and access.may(Role.ADMIN) and not htmx.is_htmx():
        return redirect(url_for("connections.new", guide=1))
    situations = [Situation(connection) for connection in scope.shown_connections()]
    alerts = open_alerts.in_scope()
    calm = [] if holds_back_good_news(alerts) else [each for each in situations if each.untroubled]
    return htmx.render(
        "overview/index.html",
        rows=needs_action.rows(situations),
        alerts=alerts,
        incidents=incidents.count_open([endpoint for each in situations for endpoint in each.endpoints]),
        calm={each: is_all_clear(each, alerts) for each in calm},
        dismissed={each: each.dismissed_dead_letters for each in calm},
        tables=[overview_table(each) for each in situations],
        guide=None if htmx.is_htmx() else guidance.unfinished_guide(),
    )


@blueprint.post("/confirm-change")
@requires(Role.OPERATOR)
def confirm() -> ResponseReturnValue:
    connection, kind = scope.connection(), request.args.get("kind", type=FindingKind)
    if connection is None or kind is None:
        raise BadInput(_("The form was damaged. Reload the page, and try again."))
    actions.confirm_change(connection, kind, request.args.get("key", ""), actor(), forms.seen())
    return go_back(_("The change is confirmed."))
