"""The second factor: giving its code at sign-in, setting it up, and looking after it."""

from textwrap import wrap

import pyotp
import segno
from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from wtforms import PasswordField, StringField
from wtforms.validators import InputRequired, Length

from dashboard.accounts import codes, policy, second_factor, sessions
from dashboard.accounts.models import Role, User
from dashboard.core.errors import UserError
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import access, forms
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.replies import go_to

blueprint = Blueprint("second_factor", __name__)


class CodeForm(forms.Form):
    code = StringField(lazy_gettext("Code"), [InputRequired(), Length(max=100)])


class CurrentPasswordForm(forms.Form):
    current = PasswordField(lazy_gettext("Current password"), [InputRequired()])


class EnrolmentForm(CodeForm, CurrentPasswordForm):
    pass


@blueprint.route("/login/second-factor", methods=["GET", "POST"])
def at_sign_in() -> ResponseReturnValue:
    """Ask a pending session for its code, or to set up the second factor that is required of it."""
    token = access.pending_token()
    pending = sessions.find(token)
    if pending is None:
        if not access.signed_in():
            forms.hand_over(refusal=_("The sign-in has expired. Start again."))
        return go_to(url_for("auth.login", next=request.args.get("next")))
    user = pending.user
    if request.method != "POST":
        form = forms.for_page(CodeForm)
        if user.second_factor_since:
            return render_template("auth/code.html", form=form, user=user, linking=pending.sso_subject)
        return render_template("auth/first_enrolment.html", form=form, **_offer(token, user))
    code = forms.read(CodeForm).code.data or ""
    if not user.second_factor_since:
        return _enrol(token, code, "")
    destination = access.local_path(request.args.get("next"))
    return go_to(access.enter(second_factor.finish_sign_in(token, code, access.device()), destination))


@blueprint.route("/account/second-factor", methods=["GET", "POST"])
@requires(Role.VIEWER)
def index() -> ResponseReturnValue:
    user, token = access.user(), access.session_token()
    if request.method == "POST":
        form = forms.read(EnrolmentForm)
        return _enrol(token, form.code.data or "", form.current.data or "")
    if user.second_factor_since:
        return render_template(
            "auth/second_factor.html",
            form=forms.for_page(CurrentPasswordForm),
            user=user,
            marks=codes.recovery_marks(user),
            required=policy.requires_second_factor(),
        )
    if not user.password_hash:
        raise UserError(_("You have no password here. Set up a second factor at the identity provider."))
    return render_template("auth/enrolment.html", form=forms.for_page(EnrolmentForm), **_offer(token, user))


@blueprint.post("/account/second-factor/recovery-codes")
@requires(Role.VIEWER)
def replace_recovery_codes() -> ResponseReturnValue:
    password = forms.read(CurrentPasswordForm).current.data or ""
    return _show(second_factor.replace_recovery_codes(access.user(), password, access.device(), forms.seen()))


@blueprint.post("/account/second-factor/remove")
@requires(Role.VIEWER)
def remove() -> ResponseReturnValue:
    password = forms.read(CurrentPasswordForm).current.data or ""
    second_factor.remove(access.user(), password, access.device(), forms.seen())
    return go_to(url_for("auth.account"), _("Your old second factor is removed."))


def _enrol(token: str, code: str, password: str) -> ResponseReturnValue:
    enrolment = second_factor.enrol(token, code, password, access.device())
    access.enter(enrolment.token, url_for("second_factor.index"))
    return _show(enrolment.recovery_codes)


def _show(recovery_codes: list[str]) -> ResponseReturnValue:
    return go_to(url_for("second_factor.index"), show={"codes": "\n".join(recovery_codes)})


def _offer(token: str, user: User) -> dict[str, str]:
    """The QR code is drawn into the page, so that the secret is in no URL."""
    uri = pyotp.TOTP(secret := second_factor.new_secret(token)).provisioning_uri(
        user.email, issuer_name="Hookwatch"
    )
    drawing = segno.make(uri).svg_inline(omitsize=True, light="#fff", svgclass=None, lineclass=None)
    return {"qr_code": Markup(drawing), "setup_key": " ".join(wrap(secret, 4))}
