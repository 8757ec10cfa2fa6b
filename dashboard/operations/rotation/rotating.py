"""Takes a cutover from its first check to its call."""

from collections.abc import Collection, Mapping

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import queries, secret_command, secrets, storing
from dashboard.operations.rotation.models import Cutover, CutoverReason, CutoverStep
from dashboard.operations.rotation.secret_command import SecretCommand
from dashboard.providers.values import EndpointStatus

CHECKS = ("store", "deploy")
"""The preparations for every rotation. The names are stored."""
CHECKS_WITH_OVERLAP = ("both", *CHECKS)


def checks_for(cutover: Cutover) -> tuple[str, ...]:
    """The preparations to confirm. A leaked secret gets no overlap, since it must stop being accepted at once."""
    overlap = cutover.connection.profile.advises_two_secrets and cutover.reason is not CutoverReason.LEAKED
    return CHECKS_WITH_OVERLAP if overlap else CHECKS


def answers(cutover: Cutover) -> dict[str, bool]:
    """The first step's stored answers: whether the secret leaked, and each check."""
    return _answers(cutover.reason is CutoverReason.LEAKED, cutover.checks)


@transaction()
def begin(endpoint: Endpoint, actor: str) -> Cutover:
    """The endpoint's open checklist, or a new one. This changes nothing at the provider."""
    require_rotatable(endpoint)
    lock(Endpoint, endpoint.id)
    cutover = queries.open_cutover(endpoint)
    if cutover is None:
        cutover = Cutover(
            connection_id=endpoint.connection_id,
            endpoint=endpoint,
            url=endpoint.url,
            reason=CutoverReason.ROUTINE,
            started_by=actor,
            started_at=clock.now(),
        )
        db.session.add(cutover)
        secrets.note(cutover, actor, "rotation.begin")
    return cutover


@transaction()
def answer(cutover: Cutover, name: str, value: bool) -> None:
    """Save one of the first step's answers, and leave the others as colleagues have set them."""
    lock(Cutover, cutover.id)
    if name not in answers(cutover):
        raise BadInput(_("The checklist has no such question."))
    if cutover.step is CutoverStep.PREPARE:
        _save(cutover, {name: value})
    elif answers(cutover)[name] != value:
        raise Stale(_("The checklist is past its first step, so your answer was not saved."))


def prepare(cutover: Cutover, *, leaked: bool, checks: Collection[str], seen: Seen = UNSEEN) -> None:
    """Save the answers that the person changed. Refuse if they are about to rotate for the wrong reason."""
    with transaction():
        lock(Cutover, cutover.id)
        if cutover.step is not CutoverStep.PREPARE:
            return
        subject = _("This checklist")
        seen.require(subject, **cutover.progress)
        _save(cutover, seen.changes(subject, typed=_answers(leaked, checks), current=answers(cutover)))
        marked_leaked = cutover.reason is CutoverReason.LEAKED
    if leaked != marked_leaked:
        raise Stale(
            _("Someone has marked this rotation as “Leaked”, so nothing was rotated. Read the steps again.")
            if marked_leaked
            else _(
                "Someone has marked this rotation as “Routine”, so nothing was rotated. Read the steps again."
            )
        )


def rotate_now(
    cutover: Cutover, actor: str, seen: Seen = UNSEEN, command: SecretCommand | None = None
) -> None:
    """Make the call, unless the checklist has moved on since the page was loaded.

    The secret goes to the command, by default the settings'. If that fails, `cutover.command_failure` says why.
    """
    command = command or secret_command.configured()
    endpoint, flow = cutover.endpoint, secrets.CutoverFlow(cutover, command)
    if endpoint is None:
        raise UserError(_("There is no endpoint to rotate yet."))
    require_rotatable(endpoint)
    if command:
        command.check(endpoint.provider_id, endpoint.url)
    with provider_for(cutover.connection) as provider:
        with transaction():
            flow.lock()
            if cutover.step is CutoverStep.CLOSED:
                raise UserError(_("This checklist is closed. Start a new one from the endpoint’s page."))
            flow.require_no_call()
            secrets.require_no_command(cutover)
            seen.require(_("This checklist"), **cutover.progress)
            if cutover.step is CutoverStep.PREPARE and set(checks_for(cutover)) - set(cutover.checks):
                raise BadInput(_("Confirm each preparation first: the old secret stops working at once."))
            call = flow.claim_rotation(endpoint, actor)
        flow.send_rotation(provider, call)
    storing.store_new_secret(cutover, call, command)


def prepare_and_rotate(
    cutover: Cutover, actor: str, *, leaked: bool, checks: Collection[str], seen: Seen
) -> None:
    """Save a form's answers, which stay even if the call is then refused, and make the call."""
    prepare(cutover, leaked=leaked, checks=checks, seen=seen)
    rotate_now(cutover, actor, seen)


def _answers(leaked: bool, checks: Collection[str]) -> dict[str, bool]:
    return {"leaked": leaked} | {name: name in checks for name in CHECKS_WITH_OVERLAP}


def _save(cutover: Cutover, changes: Mapping[str, bool]) -> None:
    merged = {**answers(cutover), **changes}
    cutover.reason = CutoverReason.LEAKED if merged.pop("leaked") else CutoverReason.ROUTINE
    cutover.checks = [name for name, ticked in merged.items() if ticked]


def require_rotatable(endpoint: Endpoint) -> None:
    require_writable(endpoint.connection)
    if endpoint.is_capture:
        raise UserError(
            _("This endpoint is Hookwatch’s own. An admin rotates its secret from the Capture page.")
        )
    if endpoint.status is EndpointStatus.INACTIVE:
        raise UserError(_("An inactive endpoint gets no deliveries, so it does not need a new secret."))
