"""Takes a cutover from its first check to its close."""

from collections.abc import Collection

from dashboard.connections.clients import provider_for, require_writable
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, Refusal
from dashboard.endpoints.models import Endpoint
from dashboard.lifecycle import evidence, queries, secrets
from dashboard.lifecycle.models import Cutover, Ending, Reason, Step
from dashboard.operations import actions as ledger
from dashboard.operations.models import Kind, Operation
from dashboard.providers.protocol import Capability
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


def prepare(cutover: Cutover, *, leaked: bool, checks: Collection[str]) -> None:
    lock(Cutover, cutover.id)
    if cutover.step is Step.PREPARE:
        cutover.reason = Reason.LEAKED if leaked else Reason.ROUTINE
        cutover.checks = [check for check in checks_for(cutover) if check in checks]
    db.session.commit()


def rotate(cutover: Cutover, tries_seen: int, actor: str) -> None:
    """Make the call, unless someone has since the page with `tries_seen` was loaded."""
    endpoint = cutover.endpoint
    if endpoint is None:
        raise Refusal("There is no endpoint to rotate yet.")
    _require_rotatable(endpoint)
    with provider_for(cutover.connection) as provider:
        if call := _claim(cutover, endpoint, tries_seen, actor):
            provider_id = endpoint.provider_id
            ledger.perform(
                call,
                lambda: provider.rotate_secret(provider_id),
                lambda issued: secrets.keep(cutover, call, issued),
            )
    db.session.commit()


def close(
    cutover: Cutover, actor: str, *, old_secret_gone: bool, without_evidence: bool, seen_in_logs: bool
) -> None:
    lock(Cutover, cutover.id)
    if cutover.step is Step.CLOSED:
        return
    if cutover.step is not Step.DEPLOY:
        raise Refusal("Confirm first that the new secret is stored.")
    if not old_secret_gone and not cutover.registering:
        raise BadInput("Confirm that the old secret is gone from every receiver.")
    if proof := evidence.proof(cutover):
        _end(cutover, actor, Ending.VERIFIED, f"Verified by delivery {proof.provider_id}.")
    elif without_evidence:
        _end(cutover, actor, Ending.UNVERIFIED, "Closed without evidence.")
    elif cutover.connection.can(Capability.HISTORY):
        raise Refusal("No delivery has proved the new secret yet.")
    elif seen_in_logs:
        detail = "On the operator’s word, from the receiver’s logs. The provider gives no evidence."
        _end(cutover, actor, Ending.ATTESTED, detail)
    else:
        raise BadInput("Confirm that your logs show the new secret at work, or close without evidence.")


def abandon(cutover: Cutover, actor: str) -> None:
    """Put away a checklist that holds no new secret."""
    lock(Cutover, cutover.id)
    if cutover.step is Step.PREPARE:
        _end(cutover, actor, Ending.ABANDONED, "Nothing was changed.")
    elif cutover.step is Step.IN_DOUBT and cutover.call:
        ledger.override(cutover.call, actor)
        if cutover.endpoint:
            cutover.endpoint.secret_set_at = None
        _end(cutover, actor, Ending.UNVERIFIED, "Closed although the call’s outcome is unknown.")
    elif cutover.step is not Step.CLOSED:
        raise Refusal("The secret has been rotated, so this checklist must be finished.")


def _claim(cutover: Cutover, endpoint: Endpoint, tries_seen: int, actor: str) -> Operation | None:
    lock(Cutover, cutover.id)
    if cutover.tries != tries_seen or cutover.step is Step.CALLING:
        return None
    if cutover.step is Step.CLOSED:
        raise Refusal("This checklist is closed. Start a new one from the endpoint’s page.")
    if cutover.step is Step.PREPARE and set(checks_for(cutover)) - set(cutover.checks):
        raise BadInput("Confirm each preparation first: the old secret dies at once.")
    slot = f"cutover {cutover.id}, try {cutover.tries + 1}"
    call = ledger.intend_one(cutover.connection_id, Kind.ROTATE, slot, endpoint.provider_id, actor)
    if call is None or not ledger.claim(call):
        return None
    # A new rotation supersedes an unknown one. A registration keeps its slot, or its form could be sent again.
    if (standing := cutover.call) and standing.kind is Kind.ROTATE:
        standing.holds = False
    cutover.earlier_call, cutover.last_try = standing, call
    cutover.tries += 1
    return call


def _require_rotatable(endpoint: Endpoint) -> None:
    require_writable(endpoint.connection)
    if endpoint.is_capture:
        raise Refusal("This endpoint is Hookwatch’s own. An admin rotates its secret from the Capture page.")
    if endpoint.status is EndpointStatus.INACTIVE:
        raise Refusal("An inactive endpoint gets no deliveries, so it has no use for a new secret.")


def _end(cutover: Cutover, actor: str, ending: Ending, detail: str) -> None:
    cutover.end(actor, ending)
    secrets.note(cutover, actor, "rotation.close", detail)
    db.session.commit()
