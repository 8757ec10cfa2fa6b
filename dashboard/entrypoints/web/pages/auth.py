"""Signing in and out, one-time links, and one's own password."""

from flask import Blueprint, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import PasswordField, StringField
from wtforms.validators import EqualTo, InputRequired

from dashboard.accounts import actions, links, passwords, queries, sessions
from dashboard.accounts.models import Role
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import access, forms
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.replies import go_to

blueprint = Blueprint("auth", __name__)


class SignInForm(forms.Form):
    email = StringField(lazy_gettext("Email"), [InputRequired()])
    password = PasswordField(lazy_gettext("Password"), [InputRequired()])


class NewPasswordForm(forms.Form):
    password = PasswordField(
        lazy_gettext("New password"),
        [InputRequired()],
        description=lazy_gettext("At least %(least)s characters.", least=passwords.MIN_LENGTH),
        render_kw={"minlength": passwords.MIN_LENGTH},
    )
    again = PasswordField(
        lazy_gettext("Type it again"),
        [InputRequired(), EqualTo("password", lazy_gettext("The two passwords differ."))],
    )


class WelcomeForm(NewPasswordForm):
    email = StringField(lazy_gettext("Email"), default="")
    """Only the first admin chooses one."""


class ChangePasswordForm(NewPasswordForm):
    current = PasswordField(lazy_gettext("Current password"), [InputRequired()])


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    destination = access.local_path(request.args.get("next"))
    if visitor := access.signed_in():  # In another tab, since this one was loaded.
        note = _("You are already signed in, as %(email)s.", email=visitor.user.email)
        return go_to(destination, note if request.method == "POST" else None)
    if request.method != "POST":
        return render_template("auth/login.html", form=forms.for_page(SignInForm), unset=not queries.users())
    _check_csrf_token()
    form = forms.read(SignInForm)
    access.enter(sessions.sign_in(form.email.data or "", form.password.data or "", _address()))
    return go_to(destination)


@blueprint.post("/logout")
@requires(Role.VIEWER)
def logout() -> ResponseReturnValue:
    """Sign out. An old tab has an earlier session's CSRF token, so the browser's `Origin` is enough."""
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
        form = forms.for_page(WelcomeForm, refill=not invited, email=invited.email if invited else "")
        return render_template("auth/welcome.html", form=form, invited=invited)
    form = forms.read(WelcomeForm)
    access.enter(links.redeem(token, form.email.data or "", form.password.data or "", _address()))
    return go_to(url_for("overview.index"))


@blueprint.route("/account", methods=["GET", "POST"])
@requires(Role.VIEWER)
def account() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("auth/account.html", form=forms.for_page(ChangePasswordForm))
    form = forms.read(ChangePasswordForm)
    current, new = form.current.data or "", form.password.data or ""
    access.enter(actions.change_password(access.user(), current, new, _address()))
    return go_to(url_for("auth.account"), _("Your password is changed, and your other sessions have ended."))


CHECK_THEIR_OWN_TOKEN = (login, logout)


def _check_csrf_token() -> None:
    current_app.extensions["csrf"].protect()


def _address() -> str:
    return request.remote_addr or "?"
