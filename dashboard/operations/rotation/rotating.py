"""Takes a cutover from its first check to its call."""

from collections.abc import Collection, Mapping

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, Stale, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.clients import provider_for, require_writable
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import queries, secrets
from dashboard.operations.rotation.models import Cutover, Reason, Step
from dashboard.providers.values import EndpointStatus

CHECKS = {
    "store": "I can write to the secret store that the receiver reads.",
    "deploy": "A deploy is ready, and I can run it now.",
}
BOTH_SECRETS = {"both": "The receiver can accept two secrets at once, and that is deployed."}


def checks_for(cutover: Cutover) -> dict[str, str]:
    """A leaked secret must not be accepted for a moment longer, so it gets no overlap."""
    overlap = cutover.connection.profile.advises_two_secrets and cutover.reason is not Reason.LEAKED
    return BOTH_SECRETS | CHECKS if overlap else CHECKS


def answers(cutover: Cutover) -> dict[str, bool]:
    """The first step's stored answers: whether the secret leaked, and each check."""
    return _answers(cutover.reason is Reason.LEAKED, cutover.checks)


def begin(endpoint: Endpoint, actor: str) -> Cutover:
    """The endpoint's open checklist, or a new one. This changes nothing at the provider."""
    _require_rotatable(endpoint)
    lock(Endpoint, endpoint.id)
    cutover = queries.open_cutover(endpoint)
    if cutover is None:
        cutover = Cutover(
            connection_id=endpoint.connection_id,
            endpoint=endpoint,
            url=endpoint.url,
            reason=Reason.ROUTINE,
            started_by=actor,
            started_at=clock.now(),
        )
        db.session.add(cutover)
        secrets.note(cutover, actor, "rotation.begin")
    db.session.commit()
    return cutover


def answer(cutover: Cutover, name: str, value: bool) -> None:
    """Save one of the first step's answers, and leave the others as colleagues have set them."""
    lock(Cutover, cutover.id)
    if name not in answers(cutover):
        raise BadInput("The checklist has no such question.")
    if cutover.step is Step.PREPARE:
        _save(cutover, {name: value})
    elif answers(cutover)[name] != value:
        raise Stale("The checklist has moved on from its first step, so your answer was not saved.")
    db.session.commit()


def prepare(cutover: Cutover, *, leaked: bool, checks: Collection[str], seen: Seen = UNSEEN) -> None:
    """Save the answers that the person changed. Refuse if they are about to rotate for the wrong reason."""
    lock(Cutover, cutover.id)
    if cutover.step is not Step.PREPARE:
        return
    seen.require("This checklist", **cutover.progress)
    _save(cutover, seen.changes("This checklist", typed=_answers(leaked, checks), current=answers(cutover)))
    reason = cutover.reason
    db.session.commit()
    if leaked != (reason is Reason.LEAKED):
        raise Stale(
            f"Someone has marked this rotation as “{reason.capitalize()}”, so nothing was rotated."
            " Read the steps again."
        )


def rotate_now(cutover: Cutover, actor: str, seen: Seen = UNSEEN) -> None:
    """Make the call, unless the checklist has moved on since the page was loaded."""
    endpoint = cutover.endpoint
    if endpoint is None:
        raise UserError("There is no endpoint to rotate yet.")
    _require_rotatable(endpoint)
    with provider_for(cutover.connection) as provider:
        call, provider_id = _claim(cutover, endpoint, actor, seen), endpoint.provider_id
        ledger.perform(
            call,
            lambda: provider.rotate_secret(provider_id),
            lambda issued: secrets.keep(cutover, call, issued),
        )


def _answers(leaked: bool, checks: Collection[str]) -> dict[str, bool]:
    return {"leaked": leaked} | {name: name in checks for name in BOTH_SECRETS | CHECKS}


def _save(cutover: Cutover, changes: Mapping[str, bool]) -> None:
    merged = {**answers(cutover), **changes}
    cutover.reason = Reason.LEAKED if merged.pop("leaked") else Reason.ROUTINE
    cutover.checks = [name for name, ticked in merged.items() if ticked]


def _claim(cutover: Cutover, endpoint: Endpoint, actor: str, seen: Seen) -> Operation:
    lock(Cutover, cutover.id)
    if cutover.step is Step.CLOSED:
        raise UserError("This checklist is closed. Start a new one from the endpoint’s page.")
    if cutover.step is Step.CALLING:
        raise UserError("A call is already under way, so no second one was made.")
    seen.require("This checklist", **cutover.progress)
    if cutover.step is Step.PREPARE and set(checks_for(cutover)) - set(cutover.checks):
        raise BadInput("Confirm each preparation first: the old secret dies at once.")
    dedupe_key = cutover.dedupe_key(cutover.tries + 1)
    call = ledger.intend_one(cutover.connection_id, Kind.ROTATE, dedupe_key, endpoint.provider_id, actor)
    if call is None or not ledger.claim(call):
        raise UserError("That call has already been made.")
    # A new rotation supersedes an unknown one. A registration keeps its slot, or its form could be sent again.
    if (standing := cutover.call) and standing.kind is Kind.ROTATE:
        standing.is_active = False
    cutover.earlier_call, cutover.last_try = standing, call
    cutover.tries += 1
    return call


def _require_rotatable(endpoint: Endpoint) -> None:
    require_writable(endpoint.connection)
    if endpoint.is_capture:
        raise UserError(
            "This endpoint is Hookwatch’s own. An admin rotates its secret from the Capture page."
        )
    if endpoint.status is EndpointStatus.INACTIVE:
        raise UserError("An inactive endpoint gets no deliveries, so it has no use for a new secret.")
