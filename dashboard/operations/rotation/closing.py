"""Closes a cutover, and stores what was known at that moment as its record."""

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, Stale, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.ledger import actions as ledger
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import evidence, queries, secrets
from dashboard.operations.rotation.models import Cutover, Ending, Step
from dashboard.providers.protocol import Capability
from dashboard.providers.values import EndpointStatus


def close(
    cutover: Cutover,
    actor: str,
    *,
    old_secret_gone: bool,
    without_evidence: bool,
    seen_in_logs: bool,
    seen: Seen = UNSEEN,
) -> None:
    lock(Cutover, cutover.id)
    seen.require("This checklist", **cutover.progress)
    if cutover.step is Step.CLOSED:
        return
    if cutover.step is not Step.DEPLOY:
        raise UserError("Confirm first that the new secret is stored.")
    if not old_secret_gone and not cutover.registering:
        raise BadInput("Confirm that the old secret is gone from every receiver.")
    if proof := evidence.proof(cutover):
        _end(cutover, actor, Ending.VERIFIED, f"Verified by delivery {proof.provider_id}.")
    elif without_evidence:
        _end(cutover, actor, Ending.UNVERIFIED, "Closed without evidence.")
    elif cutover.connection.can(Capability.HISTORY):
        raise UserError("No delivery has proved the new secret yet.")
    elif seen_in_logs:
        detail = "On the operator’s word, from the receiver’s logs. The provider gives no evidence."
        _end(cutover, actor, Ending.ATTESTED, detail)
    else:
        raise BadInput("Confirm that your logs show the new secret at work, or close without evidence.")


def abandon(cutover: Cutover, actor: str, seen: Seen = UNSEEN) -> None:
    """Put away a checklist that holds no new secret."""
    lock(Cutover, cutover.id)
    seen.require("This checklist", **cutover.progress, reason=cutover.reason)
    if cutover.step is Step.PREPARE:
        _end(cutover, actor, Ending.ABANDONED, "Nothing was changed.")
    elif cutover.step is Step.IN_DOUBT and cutover.call:
        ledger.override(cutover.call, actor)
        _end(cutover, actor, Ending.UNVERIFIED, "Closed although the call’s outcome is unknown.")
    elif cutover.step is not Step.CLOSED:
        raise UserError("The secret has been rotated, so this checklist must be finished.")


def close_if_deactivated(endpoint: Endpoint, actor: str) -> None:
    """No delivery can prove an inactive endpoint's secret. A call that is under way gets its reply first."""
    if cutover := queries.open_cutover(endpoint):
        lock(Cutover, cutover.id)
        if endpoint.status is EndpointStatus.INACTIVE and cutover.step not in (Step.CALLING, Step.CLOSED):
            _end(cutover, actor, Ending.ENDPOINT_DEACTIVATED, "The endpoint was deactivated.")
    db.session.commit()


def clear_doubt(cutover: Cutover, actor: str) -> None:
    """End the warning about a rotation that was closed in doubt, where no delivery can be seen to end it."""
    lock(Cutover, cutover.id)
    if cutover.connection.can(Capability.HISTORY):
        raise UserError("The warning ends by itself once a delivery succeeds.")
    if cutover not in queries.left_in_doubt(cutover.connection):
        raise Stale("That warning has already ended, so nothing was done.")
    cutover.cleared_at, cutover.cleared_by = clock.now(), actor
    detail = "On the operator’s word: the receiver’s logs show a verified delivery since the lost reply."
    secrets.note(cutover, actor, "rotation.clear_doubt", detail)
    db.session.commit()


def _end(cutover: Cutover, actor: str, ending: Ending, detail: str) -> None:
    if cutover.step is Step.IN_DOUBT and cutover.endpoint:
        cutover.endpoint.secret_set_at = None
    if cutover.connection.can(Capability.HISTORY):
        proof, aftermath = evidence.proof(cutover), evidence.aftermath(cutover)
        cutover.final_counts = aftermath.counts if aftermath else None
        if proof:
            cutover.proof_id, cutover.proved_at = proof.provider_id, proof.last_attempt_at or proof.created_at
    cutover.end(actor, ending)
    secrets.note(cutover, actor, "rotation.close", detail)
    db.session.commit()
