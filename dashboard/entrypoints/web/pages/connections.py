"""Adding and changing connections, for admins."""

from collections.abc import Mapping

from flask import Blueprint, abort, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.entrypoints.web import forms, htmx
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections import actions
from dashboard.mirror.connections.form import Details, KeyOwner, shown_of
from dashboard.mirror.connections.models import Connection
from dashboard.operations import connecting
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("connections", __name__, url_prefix="/connections")

FORM = "connections/form.html"


@blueprint.get("")
@requires(Role.ADMIN)
def index() -> str:
    return htmx.render("connections/index.html")


@blueprint.route("/new", methods=["GET", "POST"])
@requires(Role.ADMIN)
def new() -> ResponseReturnValue:
    provider = request.args.get("provider", next(iter(PROVIDERS)))
    profile = (PROVIDERS.get(provider) or abort(404)).profile
    context = {"profile": profile, "providers": PROVIDERS}
    if request.method != "POST":
        return render_template(FORM, details=_details(provider, forms.typed()), **context)
    details = _details(provider, request.form)
    _stay_in_the_demo()
    connection = connecting.connect(details, actor())
    return go_to(url_for("overview.index"), f"{connection.name} is connected.")


@blueprint.route("/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def edit(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    if request.method != "POST":
        details = _details(connection.provider, forms.typed()) if forms.typed() else connection
        context = {"profile": connection.profile, "connection": connection, "seen": shown_of(connection)}
        return render_template(FORM, details=details, **context)
    if not connection.from_settings:
        _stay_in_the_demo()
    connection = connecting.update(
        connection, _details(connection.provider, request.form), actor(), forms.seen()
    )
    return go_to(url_for("connections.index"), f"{connection.name} is saved.")


@blueprint.post("/<key:id>/archive")
@requires(Role.ADMIN)
def archive(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    actions.archive(connection, actor(), forms.seen())
    return go_to(url_for("connections.index"), f"{connection.name} is archived. Its history stays.")


def _details(provider: str, form: Mapping[str, str]) -> Details:
    typed = {name: form.get(name, "") for name in ("name", "base_url", "account", "username", "password")}
    key_owner = next((each for each in KeyOwner if each == form.get("key_owner")), None)
    return Details(provider, watch_only="watch_only" in form, key_owner=key_owner, **typed)


def _stay_in_the_demo() -> None:
    if current_app.config["SIMULATOR_URL"]:
        raise UserError(
            "The demo talks only to its simulator. Run `hookwatch serve` to connect a real account."
        )
