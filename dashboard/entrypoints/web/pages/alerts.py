"""The open and past alerts, and what an operator does with one."""

from typing import cast

from flask import Blueprint, Flask, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, listed
from dashboard.entrypoints.web import forms, htmx, notice_links, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_back
from dashboard.entrypoints.web.targets import target_path
from dashboard.monitoring.alerts import actions, queries

blueprint = Blueprint("alerts", __name__, url_prefix="/alerts")
blueprint.record_once(lambda state: notice_links.init_app(cast(Flask, state.app)))


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    chosen, shown, channels = scope.connection(), scope.shown_connections(), queries.channels()
    heard = {channel.connection_id for channel in channels}
    return htmx.render(
        "alerts/index.html",
        alerts=queries.open_alerts([chosen] if chosen else scope.all_connections()),
        failing_channels=queries.failing_channels(),
        unchecked=listed([each.name for each in queries.unchecked(shown)]),
        unheard=listed([each.name for each in shown if not heard & {None, each.id} and not each.archived]),
        chosen=chosen,
        watched=any(not each.archived for each in shown),
    )


@blueprint.get("/past")
@requires(Role.VIEWER)
def past() -> str:
    page = queries.past(scope.connection(), request.args.get("cursor"), htmx.page_size())
    return htmx.render("alerts/past.html", page=page)


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    alert = queries.get(id)
    return htmx.render(
        "alerts/show.html",
        alert=alert,
        target=target_path(alert.target, alert.connection.name),
        steps=queries.history(alert),
        notices=queries.notices_of(alert),
    )


@blueprint.post("/<key:id>/acknowledge")
@requires(Role.OPERATOR)
def acknowledge(id: int) -> ResponseReturnValue:
    actions.acknowledge(alert := queries.get(id), actor(), forms.seen())
    return go_back(_("The alert is closed.") if alert.resolved_at else _("The alert is acknowledged."))


@blueprint.post("/<key:id>/mute")
@requires(Role.OPERATOR)
def mute(id: int) -> ResponseReturnValue:
    actions.mute(queries.get(id), request.form.get("minutes", 0, type=int), actor(), forms.seen())
    return go_back(_("The alert is muted."))


@blueprint.post("/<key:id>/unmute")
@requires(Role.OPERATOR)
def unmute(id: int) -> ResponseReturnValue:
    actions.unmute(queries.get(id), actor(), forms.seen())
    return go_back(_("The alert is no longer muted."))
