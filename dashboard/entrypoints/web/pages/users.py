"""Users and API tokens, for admins."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import SelectField, StringField
from wtforms.validators import InputRequired

from dashboard.accounts import actions, links, queries, tokens
from dashboard.accounts.models import Role
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import forms
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import absolute
from dashboard.entrypoints.web.replies import go_to

blueprint = Blueprint("users", __name__)


class RoleForm(forms.Form):
    role = SelectField(
        lazy_gettext("Role"), [InputRequired()], choices=lambda: [(role.value, role.label) for role in Role]
    )


class InvitationForm(RoleForm):
    email = StringField(lazy_gettext("Email"), [InputRequired()])


class TokenForm(RoleForm):
    name = StringField(
        lazy_gettext("Name"),
        [InputRequired()],
        description=lazy_gettext("The audit log shows it as the actor."),
        render_kw={"maxlength": tokens.MAX_NAME},
    )


@blueprint.route("/users", methods=["GET", "POST"])
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    if request.method != "POST":
        form = forms.for_page(InvitationForm)
        return render_template("users/index.html", users=queries.users(), roles=list(Role), form=form)
    form = forms.read(InvitationForm)
    email = (form.email.data or "").strip().lower()
    return _show_link(email, links.invite(email, Role(form.role.data), actor()))


@blueprint.post("/users/<key:id>/role")
@requires(Role.ADMIN)
def change_role(id: int) -> ResponseReturnValue:
    user = actions.change_role(id, Role(forms.read(RoleForm).role.data), actor(), forms.seen())
    home = "overview.index" if user.email == actor() and user.role is not Role.ADMIN else "users.index"
    return go_to(
        url_for(home), _("%(email)s now has the %(role)s role.", email=user.email, role=user.role.label)
    )


@blueprint.post("/users/<key:id>/reset")
@requires(Role.ADMIN)
def reset(id: int) -> ResponseReturnValue:
    user = queries.user(id)
    return _show_link(user.email, links.reset_password(user, actor(), forms.seen()))


@blueprint.post("/users/<key:id>/remove")
@requires(Role.ADMIN)
def remove(id: int) -> ResponseReturnValue:
    email = actions.remove_user(id, actor(), forms.seen())
    return go_to(url_for("users.index"), _("%(email)s is removed, and signed out.", email=email))


@blueprint.route("/tokens", methods=["GET", "POST"])
@requires(Role.ADMIN)
def api_tokens() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("users/tokens.html", tokens=queries.tokens(), form=forms.for_page(TokenForm))
    form = forms.read(TokenForm)
    token = tokens.create(form.name.data or "", Role(form.role.data), actor())
    return go_to(url_for("users.api_tokens"), show={"token": token})


@blueprint.post("/tokens/<key:id>/revoke")
@requires(Role.ADMIN)
def revoke(id: int) -> ResponseReturnValue:
    name = tokens.revoke_by_id(id, actor(), forms.seen())
    return go_to(url_for("users.api_tokens"), _("The token %(name)s is revoked.", name=name))


def _show_link(email: str, token: str) -> ResponseReturnValue:
    link = absolute(url_for("auth.welcome", token=token))
    return go_to(url_for("users.index"), show={"email": email, "link": link})
