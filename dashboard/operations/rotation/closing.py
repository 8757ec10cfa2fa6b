"""Closes a cutover, and stores what was known at that moment as its record."""

from dashboard.core import clock
from dashboard.core.database import lock
from dashboard.core.errors import BadInput, Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import evidence, messages, queries, secrets
from dashboard.operations.rotation.models import Cutover, CutoverEnding, CutoverStep
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus


@transaction()
def close(
    cutover: Cutover,
    actor: str,
    *,
    old_secret_gone: bool,
    without_evidence: bool,
    seen_in_logs: bool,
    seen: Seen = UNSEEN,
) -> None:
    """Finish a checklist whose secret is stored, with the best evidence that there is."""
    lock(Cutover, cutover.id)
    seen.require(_("This checklist"), **cutover.progress)
    if cutover.step is CutoverStep.CLOSED:
        return
    if cutover.step is not CutoverStep.DEPLOY:
        raise UserError(_("Confirm first that the new secret is stored."))
    if not old_secret_gone and not cutover.registering:
        raise BadInput(_("Confirm that the old secret is gone from every receiver."))
    if proof := evidence.proof(cutover):
        _end(cutover, actor, CutoverEnding.VERIFIED, messages.verified(proof.provider_id))
    elif without_evidence:
        _end(cutover, actor, CutoverEnding.UNVERIFIED, messages.unverified())
    elif cutover.connection.can(Capability.HISTORY):
        raise UserError(_("No delivery has proved the new secret yet."))
    elif seen_in_logs:
        _end(cutover, actor, CutoverEnding.ATTESTED, messages.attested())
    else:
        raise BadInput(_("Confirm that your logs show that the new secret works, or close without evidence."))


@transaction()
def close_unattended(cutover: Cutover, actor: str) -> None:
    """Finish a rotation whose secret a command has stored, unless someone has since taken it over."""
    lock(Cutover, cutover.id)
    if cutover.step is not CutoverStep.DEPLOY or not cutover.stored_by_command:
        return
    if proof := evidence.proof(cutover):
        _end(cutover, actor, CutoverEnding.VERIFIED, messages.verified(proof.provider_id))
    else:
        _end(cutover, actor, CutoverEnding.UNVERIFIED, messages.unverified())


@transaction()
def abandon(cutover: Cutover, actor: str, seen: Seen = UNSEEN) -> None:
    """Put away a checklist that holds no new secret."""
    lock(Cutover, cutover.id)
    seen.require(_("This checklist"), **cutover.progress, reason=cutover.reason)
    if cutover.step is CutoverStep.PREPARE:
        _end(cutover, actor, CutoverEnding.ABANDONED, messages.abandoned())
    elif cutover.step is CutoverStep.IN_DOUBT and cutover.call:
        ledger.override(cutover.call, actor)
        _end(cutover, actor, CutoverEnding.UNVERIFIED, messages.closed_in_doubt())
    elif cutover.step is not CutoverStep.CLOSED:
        raise UserError(_("The secret has been rotated, so this checklist must be finished."))


@transaction()
def close_if_deactivated(endpoint: Endpoint, actor: str) -> None:
    """Close an inactive endpoint's checklist, which no delivery can prove. A call under way gets its reply first."""
    if cutover := queries.open_cutover(endpoint):
        lock(Cutover, cutover.id)
        if endpoint.status is EndpointStatus.INACTIVE and cutover.step not in (
            CutoverStep.CALLING,
            CutoverStep.CLOSED,
        ):
            _end(cutover, actor, CutoverEnding.ENDPOINT_DEACTIVATED, messages.endpoint_deactivated())


@transaction()
def clear_doubt(cutover: Cutover, actor: str) -> None:
    """End the warning about a rotation that was closed in doubt, where no delivery can be seen to end it."""
    lock(Cutover, cutover.id)
    if cutover.connection.can(Capability.HISTORY):
        raise UserError(_("The warning ends by itself once a delivery succeeds."))
    if cutover not in queries.left_in_doubt(cutover.connection):
        raise Stale(_("That warning has already ended, so nothing was done."))
    cutover.cleared_at, cutover.cleared_by = clock.now(), actor
    secrets.note(cutover, actor, "rotation.clear_doubt", messages.doubt_cleared())


def _end(cutover: Cutover, actor: str, ending: CutoverEnding, detail: Message) -> None:
    if cutover.step is CutoverStep.IN_DOUBT and cutover.endpoint:
        cutover.endpoint.secret_set_at = None
    if cutover.connection.can(Capability.HISTORY):
        proof, failures = evidence.proof(cutover), evidence.failures(cutover)
        cutover.final_counts = failures.counts if failures else None
        if proof:
            cutover.proof_id, cutover.proved_at = proof.provider_id, proof.last_attempt_at or proof.created_at
    cutover.end(actor, ending)
    secrets.note(cutover, actor, "rotation.close", detail)
