"""The signature doctor. What it is given lives only as long as the request, and the secret is never sent back."""

from flask import Blueprint, request

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.web import htmx
from dashboard.entrypoints.web.access import requires
from dashboard.providers.doctor import MAX_BODY, Cause, Diagnosis, arrival_time, diagnose
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("doctor", __name__, url_prefix="/doctor")


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.VIEWER, max_bytes=4 * MAX_BODY)
def index() -> str:
    """It answers a POST itself, errors too: a redirect would have to store what was entered."""
    diagnosis, problem = None, None
    try:
        diagnosis = _diagnose() if request.method == "POST" else None
    except BadInput as refusal:
        problem = str(refusal)
    pasted_lines = diagnosis and not request.files.get("file") and Cause.LINE_ENDS in diagnosis.causes
    return htmx.render(
        "doctor.html",
        "verdict",
        providers=PROVIDERS,
        diagnosis=diagnosis,
        problem=problem,
        pasted_lines=pasted_lines,
    )


def _diagnose() -> Diagnosis:
    form = request.form
    provider = form.get("provider") or None
    if provider not in (None, *PROVIDERS):
        raise BadInput(f"Choose a provider: {', '.join(PROVIDERS)}.")
    arrived_at = arrival_time(form.get("at", ""))
    return diagnose(provider, form.get("secret", ""), form.get("headers", ""), _body(), arrived_at)


def _body() -> bytes:
    """A browser sends every line end of a text box as CRLF, whatever was pasted."""
    upload = request.files.get("file")
    body = upload.read() if upload else request.form.get("body", "").replace("\r\n", "\n").encode()
    if len(body) > MAX_BODY:
        raise BadInput("The body is over the limit of 1 MB.")
    return body
