"""Signing in and out, one-time links, and one's own password."""

from flask import Blueprint, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts import actions, links, queries, sessions
from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.replies import go_to

blueprint = Blueprint("auth", __name__)


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    destination = access.local_path(request.args.get("next"))
    if visitor := access.signed_in():  # In another tab, since this one was loaded.
        sent = request.method == "POST"
        return go_to(destination, f"You are already signed in, as {visitor.user.email}." if sent else None)
    if request.method != "POST":
        return render_template("auth/login.html", unset=not queries.users())
    _check_csrf_token()
    access.enter(sessions.sign_in(request.form["email"], request.form["password"], _address()))
    return go_to(destination)


@blueprint.post("/logout")
@requires(Role.VIEWER)
def logout() -> ResponseReturnValue:
    """An old tab has the token of an earlier session, so the browser's word on where it came from is enough."""
    if request.origin != f"{request.scheme}://{request.host}":
        _check_csrf_token()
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


CHECK_THEIR_OWN_TOKEN = (login, logout)


def _check_csrf_token() -> None:
    current_app.extensions["csrf"].protect()


def _new_password() -> str:
    if request.form["password"] != request.form["again"]:
        raise BadInput("The two passwords differ.")
    return request.form["password"]


def _address() -> str:
    return request.remote_addr or "an unknown address"
