"""Single sign-on: the way to the identity provider, and the way back."""

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts import oidc, policy, sso
from dashboard.accounts.oidc import IdentityProviderError, SignOnAttempt
from dashboard.core import clock
from dashboard.core.encryption import seal, unseal
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import stop_reading
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.links import absolute
from dashboard.entrypoints.web.replies import go_to

OPEN_ATTEMPTS = 3
"""Of one browser, which may have several tabs. They wait in its cookie, encrypted, so a stranger stores nothing."""
LONGEST_DESTINATION = 1200
"""What is left of a cookie's room."""
STATUSES = {IdentityProviderError: 502, BadInput: 400, UserError: 403}

blueprint = Blueprint("sso", __name__)


@blueprint.before_request
def _only_if_set_up() -> None:
    if not policy.offers_sso():
        abort(404)


@blueprint.get("/login/sso")
def start() -> ResponseReturnValue:
    attempt, destination = SignOnAttempt.new(), access.local_path(request.args.get("next"))
    url = oidc.authorization_url(attempt, _redirect_uri())
    session["sso"] = [*session.get("sso", []), seal(attempt.model_dump_json())][-OPEN_ATTEMPTS:]
    session["after_sso"] = destination if len(destination) <= LONGEST_DESTINATION else None
    return redirect(url)


@blueprint.get("/login/sso/callback")
def callback() -> ResponseReturnValue:
    destination = access.local_path(session.get("after_sso"))
    if attempt := _take_attempt(request.args.get("state")):
        token = sso.sign_in(attempt, request.args, _redirect_uri(), access.device())
        return go_to(access.enter(token, destination))
    if visitor := access.signed_in():  # In another tab, or this is Back.
        return go_to(destination, _("You are already signed in, as %(email)s.", email=visitor.user.email))
    raise BadInput(_("This sign-in has expired, or was started in another browser. Start again."))


@blueprint.errorhandler(UserError)
def _refused(refusal: UserError) -> ResponseReturnValue:
    stop_reading()
    status = next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))
    return render_template("auth/sso_refused.html", reason=str(refusal)), status


def _take_attempt(state: str | None) -> SignOnAttempt | None:
    for sealed in session.get("sso", []):
        attempt = SignOnAttempt.model_validate_json(unseal(sealed))
        if attempt.state == state and clock.now() < attempt.expires_at:
            session["sso"] = [each for each in session["sso"] if each != sealed]
            return attempt
    return None


def _redirect_uri() -> str:
    return absolute(url_for("sso.callback"))
