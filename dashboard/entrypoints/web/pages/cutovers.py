"""The checklist that rotates a secret."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, SelectMultipleField, StringField

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, listed
from dashboard.entrypoints.web import access, forms, htmx
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.ledger.models import Operation, State
from dashboard.monitoring.health.situation import endpoint_healths
from dashboard.operations.rotation import closing, evidence, queries, rotating, secrets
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
    """The checklist, or its record. Only a whole page carries the secret, and that is audited."""
    cutover = queries.get(id)
    calls = queries.calls(cutover)
    holders = _earlier_holders(calls)
    whole_page = request.method == "GET" and not htmx.is_htmx()
    return htmx.render(
        "cutovers/show.html",
        secret=secrets.reveal(cutover, actor()) if whole_page and access.may(Role.OPERATOR) else None,
        cutover=cutover,
        connection=cutover.connection,
        calls=calls,
        earlier_holders=holders,
        earlier_holders_listed=listed(holders),
        **(_for_record(cutover) if cutover.closed_at else _for_checklist(cutover)),
    )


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
    return go_to(page_of(cutover))


@blueprint.post("/stored")
@requires(Role.OPERATOR)
def confirm_stored(id: int) -> ResponseReturnValue:
    secrets.confirm_stored(cutover := queries.get(id), actor(), forms.seen())
    return go_to(page_of(cutover))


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
    return go_to(page_of(cutover))


@blueprint.post("/abandon")
@requires(Role.OPERATOR)
def abandon(id: int) -> ResponseReturnValue:
    closing.abandon(cutover := queries.get(id), actor(), forms.seen())
    return go_to(page_of(cutover.endpoint or cutover), _("The checklist is closed."))


@blueprint.post("/clear")
@requires(Role.OPERATOR)
def clear_doubt(id: int) -> ResponseReturnValue:
    closing.clear_doubt(cutover := queries.get(id), actor())
    return go_to(page_of(cutover), _("The warning has ended, on your word."))


def _earlier_holders(calls: list[Operation]) -> list[str]:
    """Those who were given a secret before a colleague made the latest call."""
    given = dict.fromkeys(call.actor for call in calls[:-1] if call.state is State.SUCCEEDED)
    return [holder for holder in given if holder != calls[-1].actor]


def _for_checklist(cutover: Cutover) -> dict[str, object]:
    return {
        "checks": rotating.checks_for(cutover),
        "answers": rotating.answers(cutover),
        "health": endpoint_healths([cutover.endpoint])[0] if cutover.endpoint else None,
        "proof": evidence.proof(cutover),
        "failures": evidence.failures(cutover),
    }


def _for_record(cutover: Cutover) -> dict[str, object]:
    latest = queries.latest_rotation(cutover.endpoint) if cutover.endpoint else None
    return {
        "later": latest if latest and latest.id > cutover.id else None,
        "doubted": cutover in queries.left_in_doubt(cutover.connection),
    }
