"""How sync is doing: its page, and the line at the top of every page."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.i18n import _, ngettext
from dashboard.entrypoints.web import forms, htmx, layout, scope, sync_views
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import absences, actions
from dashboard.operations import connecting

blueprint = Blueprint("sync", __name__, url_prefix="/sync")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    cards = [sync_views.card(each) for each in scope.shown_connections()]
    return htmx.render("sync.html", cards=cards, pass_kinds=sync_views.PASS_KINDS, uses=sync_views.USES)


@blueprint.get("/status")
@requires(Role.VIEWER)
def status() -> str:
    """`about` is the connection of the page's subject. Unlike one that the reader chose, it hides no alert."""
    about = request.args.get("about", type=int)
    subject = next((each for each in scope.all_connections() if each.id == about), None)
    return render_template("layout/status.html", status_bar=layout.status_bar(subject or scope.connection()))


@blueprint.get("/missing/<id>")
@requires(Role.VIEWER)
def missing(id: str) -> str:
    endpoint = scope.endpoint(id)
    return render_template(
        "sync/missing.html",
        endpoint=endpoint,
        connection=endpoint.connection,
        count=absences.count_missing(endpoint),
        deliveries=absences.newest_missing(endpoint),
    )


@blueprint.post("/missing/<id>")
@requires(Role.OPERATOR)
def accept_missing(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    count = absences.accept(endpoint, request.form.get("reason", ""), actor(), forms.seen())
    message = ngettext(
        "You accepted that the list of %(endpoint)s lacks %(num)s delivery.",
        "You accepted that the list of %(endpoint)s lacks %(num)s deliveries.",
        count,
        endpoint=endpoint.label,
    )
    return go_to(link("sync.index", endpoint.connection), message)


@blueprint.post("/now")
@requires(Role.OPERATOR)
def now() -> ResponseReturnValue:
    actions.sync_now(scope.shown_connections())
    return go_back(_("A full sync was requested."))


@blueprint.post("/<key:id>/sign-in")
@requires(Role.OPERATOR)
def try_again(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    connecting.try_again(connection, actor())
    return go_back(_("Hookwatch will try to sign in to %(name)s once more.", name=connection.name))
