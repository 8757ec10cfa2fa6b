"""Weighs the first outcome of each item that a job has sent, and pauses the job when they fail."""

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.messages import Message, verbatim
from dashboard.core.transactions import transaction
from dashboard.ledger.models import Operation, State
from dashboard.operations.recovery import brake, messages, queries, transitions
from dashboard.operations.recovery.brake import FirstOutcome
from dashboard.operations.recovery.models import Item, Job, JobEndpoint, PauseReason, Stage
from dashboard.operations.recovery.sender import Observation, Sender

_WATCHED = (
    sa.select(Item, Operation)
    .join(Operation)
    .where(Item.job_id == sa.bindparam("job_id"), Item.stage == Stage.WATCHED)
    .order_by(Item.occurred_at, Item.id)
)


def follow(job: Job, sender: Sender) -> None:
    observed = sender.observe()
    with transaction():
        job_endpoints = {each.endpoint_id: each for each in job.job_endpoints}
        halt = None
        for item, call in db.session.execute(_WATCHED, {"job_id": job.id}).all():
            if observation := observed.get(item.id) or _failure_of(call):
                item.stage = Stage.CLOSED
                halt = _weigh(job, job_endpoints[item.endpoint_id], observation) or halt
        if halt and queries.has_unsent(job):
            transitions.halt(job, *halt)


def _failure_of(call: Operation) -> Observation | None:
    failed = call.state in (State.FAILED, State.UNKNOWN)
    return Observation(FirstOutcome.CALL_FAILED, call.error) if failed else None


def _weigh(
    job: Job, job_endpoint: JobEndpoint, observation: Observation
) -> tuple[PauseReason, Message] | None:
    """Returns why the job must pause, if it must. A canary that never reached the receiver proves nothing."""
    outcome, problem = observation.outcome, observation.problem or verbatim("")
    recent = job_endpoint.recent = brake.remember(job_endpoint.recent, outcome)
    if outcome is FirstOutcome.DELIVERED:
        job_endpoint.cleared = True
        return None
    endpoint = job_endpoint.endpoint.label
    if outcome is FirstOutcome.RECEIVER_FAILED and not job_endpoint.cleared:
        return PauseReason.CANARY, messages.canary_failed(endpoint, problem)
    if not brake.tripped(recent, minding_receiver=job.braking):
        return None
    failed, total = recent.count(outcome), len(recent)
    if outcome is FirstOutcome.RECEIVER_FAILED:
        return PauseReason.BRAKE, messages.receiver_failing(endpoint, failed, total, problem)
    provider = job.connection.profile.label
    return PauseReason.PROVIDER, messages.calls_failing(provider, endpoint, failed, total, problem)
