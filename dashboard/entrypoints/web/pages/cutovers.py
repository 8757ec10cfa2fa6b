"""The checklist that rotates a secret."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, FileField, PasswordField, SelectMultipleField, StringField
from wtforms.widgets import TextArea

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import access, cutover_views, forms, htmx
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.operations.endpoint_moves import queries as moves
from dashboard.operations.rotation import closing, forgeries, queries, rotating, secrets, storing
from dashboard.operations.rotation.models import Cutover, CutoverReason

blueprint = Blueprint("cutovers", __name__, url_prefix="/rotations/<key:id>")

MAX_LOG_BYTES = forgeries.MAX_LOG_MB * 2**20


class ChecklistForm(forms.Form):
    reason = StringField()
    check = SelectMultipleField(validate_choice=False)
    changed = StringField()
    """The one answer to save, when a tick posts the form by itself."""

    @property
    def leaked(self) -> bool:
        return self.reason.data == CutoverReason.LEAKED


class CloseForm(forms.Form):
    gone = BooleanField()
    in_logs = BooleanField()
    without_evidence = BooleanField()


class LogForm(forms.Form):
    log = PasswordField(lazy_gettext("The receiver’s log"), widget=TextArea())
    """A log may hold secrets, so a refused form does not keep it."""
    file = FileField(lazy_gettext("Or a file"))

    def text(self) -> str:
        """Ids are ASCII, so without its NUL bytes a UTF-16 file reads as well as any other."""
        upload = request.files.get(self.file.name)
        parts = [upload.read() if upload else b"", (self.log.data or "").encode()]
        if sum(map(len, parts)) > MAX_LOG_BYTES:
            raise BadInput(
                _("The log is larger than %(size)s MB. Check it in parts.", size=forgeries.MAX_LOG_MB)
            )
        return b"\n".join(filter(None, parts)).replace(b"\0", b"").decode("utf-8-sig", errors="ignore")


@blueprint.get("")
@requires(Role.VIEWER)
def show(id: int) -> str:
    """The checklist, or its record."""
    cutover = queries.get(id)
    return htmx.render("cutovers/show.html", **_after_a_leak(cutover), **cutover_views.context(cutover))


@blueprint.post("/prepare")
@requires(Role.OPERATOR)
def prepare(id: int) -> ResponseReturnValue:
    """Save one answer as it is given. htmx sends the whole form, and names the answer that was changed."""
    form = forms.read(ChecklistForm)
    name = form.changed.data or ""
    value = form.leaked if name == "leaked" else name in (form.check.data or [])
    rotating.answer(queries.get(id), name, value)
    return go_back()


@blueprint.post("/rotate")
@requires(Role.OPERATOR)
def rotate(id: int) -> ResponseReturnValue:
    form, cutover = forms.read(ChecklistForm), queries.get(id)
    rotating.prepare_and_rotate(
        cutover, actor(), leaked=form.leaked, checks=form.check.data or [], seen=forms.seen()
    )
    return go_to(_checklist_of(cutover))


@blueprint.post("/stored")
@requires(Role.OPERATOR)
def confirm_stored(id: int) -> ResponseReturnValue:
    secrets.confirm_stored(cutover := queries.get(id), actor(), forms.seen())
    return go_to(_checklist_of(cutover))


@blueprint.post("/take")
@requires(Role.OPERATOR)
def take_secret(id: int) -> ResponseReturnValue:
    secrets.take(cutover := queries.get(id), actor(), forms.seen())
    return go_to(_checklist_of(cutover))


@blueprint.post("/run-command")
@requires(Role.OPERATOR)
def run_command(id: int) -> ResponseReturnValue:
    storing.run_again(cutover := queries.get(id), actor(), forms.seen())
    return go_to(_checklist_of(cutover))


@blueprint.post("/log")
@requires(Role.OPERATOR, max_bytes=2 * MAX_LOG_BYTES)
def review_log(id: int) -> ResponseReturnValue:
    log, cutover = forms.read(LogForm).text(), queries.get(id)
    forgeries.review_log(cutover, log, actor())
    return go_to(f"{page_of(cutover)}#log-review")


@blueprint.post("/close")
@requires(Role.OPERATOR)
def close(id: int) -> ResponseReturnValue:
    form, cutover = forms.read(CloseForm), queries.get(id)
    closing.close(
        cutover,
        actor(),
        old_secret_gone=form.gone.data,
        without_evidence=form.without_evidence.data,
        seen_in_logs=form.in_logs.data,
        seen=forms.seen(),
    )
    return go_to(_checklist_of(cutover))


@blueprint.post("/abandon")
@requires(Role.OPERATOR)
def abandon(id: int) -> ResponseReturnValue:
    closing.abandon(cutover := queries.get(id), actor(), forms.seen())
    if move := moves.set_up_by(cutover):
        return go_to(page_of(move))
    return go_to(page_of(cutover.endpoint or cutover), _("The checklist is closed."))


@blueprint.post("/clear")
@requires(Role.OPERATOR)
def clear_doubt(id: int) -> ResponseReturnValue:
    closing.clear_doubt(cutover := queries.get(id), actor())
    return go_to(page_of(cutover), _("You confirmed that deliveries work, so the warning has ended."))


def _after_a_leak(cutover: Cutover) -> dict[str, object]:
    """A log may name payments, so what was found in it is for operators alone."""
    if cutover.reason is not CutoverReason.LEAKED or cutover.call is None or not access.may(Role.OPERATOR):
        return {}
    return {
        "log_form": forms.for_page(LogForm),
        "review": forgeries.last_review(cutover),
        "max_log_mb": forgeries.MAX_LOG_MB,
        "most_asked": forgeries.MOST_ASKED,
    }


def _checklist_of(cutover: Cutover) -> str:
    """An endpoint's move shows the steps of the cutover that sets up its new endpoint."""
    return page_of(moves.set_up_by(cutover) or cutover)
