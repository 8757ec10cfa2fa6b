"""The checklist that rotates a secret."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, SelectMultipleField, StringField

from dashboard.accounts.models import Role
from dashboard.core.i18n import _
from dashboard.entrypoints.web import cutover_views, forms, htmx
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.operations.endpoint_moves import queries as moves
from dashboard.operations.rotation import closing, queries, rotating, secrets
from dashboard.operations.rotation.models import Cutover, CutoverReason

blueprint = Blueprint("cutovers", __name__, url_prefix="/rotations/<key:id>")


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


@blueprint.get("")
@requires(Role.VIEWER)
def show(id: int) -> str:
    """The checklist, or its record."""
    return htmx.render("cutovers/show.html", **cutover_views.context(queries.get(id)))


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
    return go_to(page_of(cutover), _("The warning has ended, on your word."))


def _checklist_of(cutover: Cutover) -> str:
    """An endpoint's move shows the steps of the cutover that sets up its new endpoint."""
    return page_of(moves.set_up_by(cutover) or cutover)
