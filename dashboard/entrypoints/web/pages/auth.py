"""Signing in and out, one-time links, and one's own password and sessions."""

from flask import Blueprint, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import PasswordField, StringField
from wtforms.validators import EqualTo, InputRequired, Length, Regexp

from dashboard.accounts import actions, links, passwords, policy, queries, sessions
from dashboard.accounts.models import Role
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _, lazy_gettext, ngettext
from dashboard.entrypoints.web import access, forms, translation, user_agents
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.fields import LanguageField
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


class LanguageForm(forms.Form):
    language = LanguageField(
        lazy_gettext("Language and number format"), unset=lazy_gettext("Same as the browser"), default=""
    )


class SessionsForm(forms.Form):
    sessions = StringField(
        lazy_gettext("Sessions"), [InputRequired(), Regexp(r"[0-9a-f ]+\Z"), Length(max=65_000)]
    )


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    destination = access.local_path(request.args.get("next"))
    if visitor := access.signed_in():  # In another tab, since this one was loaded.
        note = _("You are already signed in, as %(email)s.", email=visitor.user.email)
        return go_to(destination, note if request.method == "POST" else None)
    if request.method != "POST":
        return render_template(
            "auth/login.html",
            form=forms.for_page(SignInForm) if policy.allows_passwords() else None,
            sso=url_for("sso.start", next=request.args.get("next")) if policy.offers_sso() else None,
            unset=not queries.users(),
        )
    _check_csrf_token()
    form = forms.read(SignInForm)
    token = sessions.sign_in(form.email.data or "", form.password.data or "", access.device())
    return go_to(access.enter(token, destination))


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
    try:
        invited = links.find(token).user
    except NotFound:
        if not (visitor := access.signed_in()):
            raise
        # Back leads here from the first page that a new user sees.
        note = _(
            "That link no longer works. You are already signed in, as %(email)s.", email=visitor.user.email
        )
        return go_to(url_for("overview.index"), note)
    if request.method != "POST":
        form = forms.for_page(WelcomeForm, refill=not invited, email=invited.email if invited else "")
        return render_template("auth/welcome.html", form=form, invited=invited)
    form = forms.read(WelcomeForm)
    session_token = links.redeem(token, form.email.data or "", form.password.data or "", access.device())
    return go_to(access.enter(session_token, url_for("overview.index")))


@blueprint.route("/account", methods=["GET", "POST"])
@requires(Role.VIEWER)
def account() -> ResponseReturnValue:
    user = access.user()
    if request.method != "POST":
        has_password = user.password_hash and policy.allows_passwords()
        return render_template(
            "auth/account.html",
            user=user,
            form=forms.for_page(ChangePasswordForm) if has_password else None,
            language_form=forms.for_page(LanguageForm, language=user.language or ""),
            sessions=sessions.list_sessions(user),
            own=fingerprint(access.session_token()),
            browser_of=user_agents.describe,
        )
    form = forms.read(ChangePasswordForm)
    current, new = form.current.data or "", form.password.data or ""
    page = access.enter(actions.change_password(user, current, new, access.device()), url_for("auth.account"))
    return go_to(page, _("Your password is changed, and your other sessions have ended."))


@blueprint.post("/account/language")
@requires(Role.VIEWER)
def choose_language() -> ResponseReturnValue:
    chosen = forms.read(LanguageForm).language.data
    actions.choose_language(access.user(), chosen)
    translation.use_readers_language(chosen)
    return go_to(url_for("auth.account"), _("Your language is saved."))


@blueprint.post("/account/sessions/end")
@requires(Role.VIEWER)
def end_sessions() -> ResponseReturnValue:
    """End those that the form names, so an old tab never ends one that it did not show."""
    ended = sessions.end(access.user(), (forms.read(SessionsForm).sessions.data or "").split())
    return go_to(
        url_for("auth.account"), ngettext("%(num)s session has ended.", "%(num)s sessions have ended.", ended)
    )


CHECK_THEIR_OWN_TOKEN = (login, logout)


def _check_csrf_token() -> None:
    current_app.extensions["csrf"].protect()
