"""Users and API tokens, for admins."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts import actions, links, queries, tokens
from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.web import forms
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import absolute
from dashboard.entrypoints.web.replies import go_to

blueprint = Blueprint("users", __name__)


@blueprint.route("/users", methods=["GET", "POST"])
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("users/index.html", users=queries.users())
    token = links.invite(request.form["email"], _role(), actor())
    return _show_link(request.form["email"].strip().lower(), token)


@blueprint.post("/users/<key:id>/role")
@requires(Role.ADMIN)
def change_role(id: int) -> ResponseReturnValue:
    user = actions.change_role(id, _role(), actor(), forms.seen())
    home = "overview.index" if user.email == actor() and user.role is not Role.ADMIN else "users.index"
    return go_to(url_for(home), f"{user.email} now has the {user.role} role.")


@blueprint.post("/users/<key:id>/reset")
@requires(Role.ADMIN)
def reset(id: int) -> ResponseReturnValue:
    user = actions.locked_user(id)
    return _show_link(user.email, links.reset_password(user, actor(), forms.seen()))


@blueprint.post("/users/<key:id>/remove")
@requires(Role.ADMIN)
def remove(id: int) -> ResponseReturnValue:
    email = actions.remove_user(id, actor(), forms.seen())
    return go_to(url_for("users.index"), f"{email} is removed, and signed out.")


@blueprint.route("/tokens", methods=["GET", "POST"])
@requires(Role.ADMIN)
def api_tokens() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("users/tokens.html", tokens=queries.tokens())
    token = tokens.create(request.form["name"], _role(), actor())
    return go_to(url_for("users.api_tokens"), show={"token": token})


@blueprint.post("/tokens/<key:id>/revoke")
@requires(Role.ADMIN)
def revoke(id: int) -> ResponseReturnValue:
    name = tokens.revoke_by_id(id, actor(), forms.seen())
    return go_to(url_for("users.api_tokens"), f"The token {name} is revoked.")


def _show_link(email: str, token: str) -> ResponseReturnValue:
    link = absolute(url_for("auth.welcome", token=token))
    return go_to(url_for("users.index"), show={"email": email, "link": link})


def _role() -> Role:
    try:
        return Role(request.form["role"])
    except ValueError:
        raise BadInput(f"Choose a role: {', '.join(Role)}.") from None
