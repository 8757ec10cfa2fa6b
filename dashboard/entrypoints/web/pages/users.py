"""Users and API tokens, for admins."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, SelectField, StringField
from wtforms.validators import InputRequired

from dashboard.accounts import actions, links, policy, queries, second_factor, sso, tokens
from dashboard.accounts.models import Role
from dashboard.core.i18n import _, lazy_gettext, ngettext
from dashboard.entrypoints.web import forms
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import absolute
from dashboard.entrypoints.web.replies import go_to

blueprint = Blueprint("users", __name__)


def _lifetimes() -> list[tuple[int, str]]:
    limited = [(days, ngettext("In %(num)s day", "In %(num)s days", days)) for days in (7, 30, 90, 365)]
    return [*limited, (0, _("Never"))]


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
    days = SelectField(lazy_gettext("Expires"), choices=_lifetimes, coerce=int, default=90)


class SwitchForm(forms.Form):
    on = BooleanField()


@blueprint.route("/users", methods=["GET", "POST"])
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    if request.method != "POST":
        users = queries.users()
        return render_template(
            "users/index.html",
            users=users,
            by_sso={user.id for user in users if policy.uses_sso(user)},
            removed=queries.removed_users() if policy.offers_sso() else [],
            roles=list(Role),
            required=policy.requires_second_factor(),
            form=forms.for_page(InvitationForm) if policy.allows_passwords() else None,
        )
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


@blueprint.post("/users/<key:id>/disable")
@requires(Role.ADMIN)
def disable(id: int) -> ResponseReturnValue:
    user = actions.set_disabled(id, forms.read(SwitchForm).on.data, actor(), forms.seen())
    if user.disabled_at:
        return go_to(url_for("users.index"), _("%(email)s is disabled, and signed out.", email=user.email))
    return go_to(url_for("users.index"), _("%(email)s can sign in again.", email=user.email))


@blueprint.post("/users/removed/<key:id>/let-back-in")
@requires(Role.ADMIN)
def let_back_in(id: int) -> ResponseReturnValue:
    email = sso.let_back_in(id, actor())
    return go_to(url_for("users.index"), _("%(email)s can use single sign-on again.", email=email))


@blueprint.post("/users/<key:id>/reset-second-factor")
@requires(Role.ADMIN)
def reset_second_factor(id: int) -> ResponseReturnValue:
    email = second_factor.reset(id, actor(), forms.seen()).email
    return go_to(
        url_for("users.index"), _("%(email)s has no second factor now, and is signed out.", email=email)
    )


@blueprint.post("/users/second-factor")
@requires(Role.ADMIN)
def require_second_factor() -> ResponseReturnValue:
    required = forms.read(SwitchForm).on.data
    second_factor.set_required(required, actor())
    note = _("A second factor is now required.") if required else _("A second factor is now optional.")
    return go_to(url_for("users.index"), note)


@blueprint.route("/tokens", methods=["GET", "POST"])
@requires(Role.ADMIN)
def api_tokens() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("users/tokens.html", tokens=queries.tokens(), form=forms.for_page(TokenForm))
    form = forms.read(TokenForm)
    token = tokens.create(form.name.data or "", Role(form.role.data), actor(), form.days.data or None)
    return go_to(url_for("users.api_tokens"), show={"token": token})


@blueprint.post("/tokens/<key:id>/revoke")
@requires(Role.ADMIN)
def revoke(id: int) -> ResponseReturnValue:
    name = tokens.revoke_by_id(id, actor(), forms.seen())
    return go_to(url_for("users.api_tokens"), _("The token %(name)s is revoked.", name=name))


def _show_link(email: str, token: str) -> ResponseReturnValue:
    link = absolute(url_for("auth.welcome", token=token))
    return go_to(url_for("users.index"), show={"email": email, "link": link})
