"""Signing in and out, one-time links, and one's own password."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts import actions, links, queries, sessions
from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.web import access
from dashboard.web.access import requires
from dashboard.web.replies import go_to

blueprint = Blueprint("auth", __name__)


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    destination = access.local_path(request.args.get("next"))
    if request.method != "POST":
        return (
            go_to(destination)
            if access.signed_in()
            else render_template("auth/login.html", unset=not queries.users())
        )
    access.enter(sessions.sign_in(request.form["email"], request.form["password"], _address()))
    return go_to(destination)


@blueprint.post("/logout")
@requires(Role.VIEWER)
def logout() -> ResponseReturnValue:
    if visitor := access.signed_in():
        sessions.sign_out(visitor.user, visitor.id)
    access.leave()
    return go_to(url_for("auth.login"))


@blueprint.route("/welcome/<token>", methods=["GET", "POST"])
def welcome(token: str) -> ResponseReturnValue:
    invited = links.find(token).user
    if request.method != "POST":
        return render_template("auth/welcome.html", invited=invited)
    user = links.redeem(token, request.form.get("email", ""), _new_password())
    access.enter(sessions.start(user, _address()))
    return go_to(url_for("overview.index"))


@blueprint.route("/account", methods=["GET", "POST"])
@requires(Role.VIEWER)
def account() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("auth/account.html")
    user = access.user()
    actions.change_password(user, request.form["current"], _new_password(), _address())
    access.enter(sessions.start(user, _address()))
    return go_to(url_for("auth.account"), "Your password is changed, and your other sessions have ended.")


def _new_password() -> str:
    if request.form["password"] != request.form["again"]:
        raise BadInput("The two passwords differ.")
    return request.form["password"]


def _address() -> str:
    return request.remote_addr or "an unknown address"
