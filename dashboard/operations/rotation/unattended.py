"""A rotation with nobody at the checklist: a command stores the secret, and a delivery proves it."""

import time

from dashboard.core.database import lock
from dashboard.core.errors import UserError
from dashboard.core.leases import stopping
from dashboard.core.seen import Seen
from dashboard.core.transactions import stop_reading, transaction
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import actions as sync
from dashboard.operations.rotation import evidence, queries, rotating, storing
from dashboard.operations.rotation.models import Cutover, CutoverReason, CutoverStep
from dashboard.operations.rotation.secret_command import SecretCommand

LONGEST_PAUSE_SECONDS = 30


def require_ready(endpoint: Endpoint, actor: str, *, again: bool) -> None:
    """Refuse what needs a person's decision. `again` is that decision."""
    rotating.require_rotatable(endpoint)
    cutover = queries.open_cutover(endpoint)
    if cutover is None or cutover.call is None:
        return
    if cutover.calling:
        raise UserError(f"A call for {endpoint.label} is under way, or was cut off. Try again in 90 s.")
    if again or cutover.awaits_command:
        return
    if cutover.step is CutoverStep.IN_DOUBT:
        raise UserError(
            f"The last rotation of {endpoint.label} got no reply, so its secret may be dead."
            " Add --again to rotate it again."
        )
    if cutover.call.actor != actor:
        raise UserError(
            f"{cutover.call.actor} is rotating the secret of {endpoint.label}."
            " Finish that checklist, or add --again to kill its secret."
        )


def rotate(endpoint: Endpoint, actor: str, command: SecretCommand, *, leaked: bool, again: bool) -> Cutover:
    """Rotate and store. A secret that an earlier run failed to store is stored, in place of a second call."""
    cutover = rotating.begin(endpoint, actor)
    with transaction():
        lock(Cutover, cutover.id)
        require_ready(endpoint, actor, again=again)
        if leaked:
            cutover.reason = CutoverReason.LEAKED
        cutover.checks = list(rotating.checks_for(cutover))
        seen = Seen({**cutover.progress, "call": cutover.secret_call_id})
        resumes = cutover.awaits_command and not again
    if not resumes:
        rotating.rotate_now(cutover, actor, seen, command)
        if cutover.failed_try:
            raise UserError(f"The secret of {endpoint.label} is unchanged. {cutover.failed_try.error}")
        return cutover
    while cutover.command_running and not stopping.wait(
        0.5
    ):  # A run that was killed holds on until its deadline.
        stop_reading()
    storing.run_again(cutover, actor, seen, command)
    return cutover


def wait_for_proof(cutover: Cutover, endpoint: Endpoint, seconds: float) -> Delivery | None:
    """Read the endpoint's list, less and less often, until a delivery proves the secret or the time is up."""
    deadline, pause = time.monotonic() + seconds, 1.0
    while True:
        done = sync.run_full_pass(endpoint)
        proof, left = evidence.proof(cutover), deadline - time.monotonic()
        if proof is None and left <= 0 and done and done.error:
            raise UserError(f"The deliveries could not be read. {done.error}")
        if proof or left <= 0:
            return proof
        pause = max(min(pause * 1.5, LONGEST_PAUSE_SECONDS), done.seconds if done else 0)
        stop_reading()
        if stopping.wait(min(pause, left)):
            return None
