"""The signature doctor. What it is given lives only as long as the request, and the secret is never sent back."""

from flask import Blueprint, request
from wtforms import FileField, HiddenField, PasswordField, SelectField, TextAreaField

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import forms, htmx
from dashboard.entrypoints.web.access import requires
from dashboard.providers.doctor import (
    MAX_BODY,
    Diagnosis,
    Mistake,
    arrival_time,
    diagnose,
    explain,
    require_small,
)
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("doctor", __name__, url_prefix="/doctor")


def _provider_choices() -> list[tuple[str, str]]:
    providers = [(name, provider.profile.label) for name, provider in PROVIDERS.items()]
    return [("", _("Detect from the headers")), *providers]


class DoctorForm(forms.Form):
    """No field is required here: a missing secret or header is for the doctor to name."""

    provider = SelectField(lazy_gettext("Provider"), choices=_provider_choices, default="")
    secret = PasswordField(
        lazy_gettext("Signing secret"),
        default="",
        description=lazy_gettext("Give it exactly as the receiver has it, with any spaces."),
    )
    headers = TextAreaField(
        lazy_gettext("Headers"),
        default="",
        description=lazy_gettext(
            "Paste them from a log, a curl command or a JSON object. Include Content-Length if you have it."
        ),
    )
    body = TextAreaField(lazy_gettext("Body"), default="")
    file = FileField(
        lazy_gettext("Or a file with the exact bytes"),
        description=lazy_gettext("A file is used in place of the box. The box cannot keep CRLF line ends."),
    )
    at = HiddenField(lazy_gettext("When it arrived, if not just now"), default="")


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.VIEWER, max_bytes=4 * MAX_BODY)
def index() -> str:
    """Show the form, and answer its POST, errors too. A redirect would have to store what was entered."""
    diagnosis, problem = None, None
    try:
        diagnosis = _diagnose(forms.read(DoctorForm)) if request.method == "POST" else None
    except BadInput as error:
        problem = str(error)
    return htmx.render(
        "doctor.html",
        "verdict",
        form=DoctorForm(request.form),
        problem=problem,
        diagnosis=diagnosis,
        explanations=explain(diagnosis) if diagnosis else [],
        box_may_be_to_blame=diagnosis
        and Mistake.LINE_ENDS in diagnosis.mistakes
        and not request.files.get("file"),
    )


def _diagnose(form: DoctorForm) -> Diagnosis:
    arrived_at = arrival_time(form.at.data or "")
    upload = request.files.get(form.file.name)
    # A browser sends every line end of a text box as CRLF, whatever was pasted.
    body = upload.read() if upload else (form.body.data or "").replace("\r\n", "\n").encode()
    require_small(body)
    return diagnose(
        form.provider.data or None, form.secret.data or "", form.headers.data or "", body, arrived_at
    )
