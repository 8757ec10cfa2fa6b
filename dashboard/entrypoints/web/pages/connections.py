"""Adding and changing connections, for admins."""

from flask import Blueprint, abort, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, PasswordField, SelectChoice, SelectField, StringField

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import forms, guidance, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections import actions
from dashboard.mirror.connections.form import ConnectionDetails, KeyOwner, shown_of
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import freshness
from dashboard.operations import connecting
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("connections", __name__, url_prefix="/connections")

TEMPLATE = "connections/form.html"
KEY_OWNERS = {
    "": lazy_gettext("Detect from its endpoints"),
    KeyOwner.SAME.value: lazy_gettext("The same account: keep this history"),
    KeyOwner.ANOTHER.value: lazy_gettext("Another account: archive this history"),
}


class ConnectionForm(forms.Form):
    """The provider names the fields of its credentials, and says which of them it needs."""

    base_url = StringField(lazy_gettext("Address"), default="")
    account = StringField(default="")
    username = StringField(default="")
    password = PasswordField(default="")
    key_owner = SelectField(
        lazy_gettext("Which account is the new key for?"),
        choices=[SelectChoice(value, words) for value, words in KEY_OWNERS.items()],
        default="",
    )
    name = StringField(lazy_gettext("Name"), default="")
    watch_only = BooleanField(
        lazy_gettext("Watch-only"),
        description=lazy_gettext(
            "Nobody can redeliver, rotate, register or deactivate through this connection."
        ),
    )

    def to_details(self, provider: str) -> ConnectionDetails:
        key_owner = KeyOwner(self.key_owner.data) if self.key_owner.data else None
        typed = {name: value for name, value in self.data.items() if name != "key_owner"}
        return ConnectionDetails(provider, key_owner=key_owner, **typed)


@blueprint.get("")
@requires(Role.ADMIN)
def index() -> str:
    return htmx.render(
        "connections/index.html", rows=[freshness.freshness_of(each) for each in scope.all_connections()]
    )


@blueprint.route("/new", methods=["GET", "POST"])
@requires(Role.ADMIN)
def new() -> ResponseReturnValue:
    provider = request.args.get("provider", next(iter(PROVIDERS)))
    profile = (PROVIDERS.get(provider) or abort(404)).profile
    if request.method != "POST":
        return render_template(
            TEMPLATE,
            form=forms.for_page(ConnectionForm),
            profile=profile,
            profiles={name: each.profile for name, each in PROVIDERS.items()},
        )
    details = forms.read(ConnectionForm).to_details(provider)
    stay_in_the_demo()
    connection = connecting.connect(details, actor())
    offer = url_for("captures.turn_on", id=connection.id)
    next_page = url_for("overview.index") if connection.watch_only else offer
    return go_to(guidance.guide_or(next_page), _("%(name)s is connected.", name=connection.name))


@blueprint.route("/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def edit(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    if request.method != "POST":
        seen = shown_of(connection)
        form = forms.for_page(ConnectionForm, data=seen)
        return render_template(
            TEMPLATE, form=form, profile=connection.profile, connection=connection, seen=seen
        )
    details = forms.read(ConnectionForm).to_details(connection.provider)
    if not connection.from_settings:
        stay_in_the_demo()
    connection = connecting.update(connection, details, actor(), forms.seen())
    return go_to(url_for("connections.index"), _("%(name)s is saved.", name=connection.name))


@blueprint.post("/<key:id>/archive")
@requires(Role.ADMIN)
def archive(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    actions.archive(connection, actor(), forms.seen())
    return go_to(
        url_for("connections.index"), _("%(name)s is archived. Its history stays.", name=connection.name)
    )


def stay_in_the_demo() -> None:
    if current_app.config["SIMULATOR_URL"]:
        raise UserError(
            _("The demo talks only to its simulator. Run `hookwatch serve` to connect a real account.")
        )
