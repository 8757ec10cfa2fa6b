"""Follows a job's own redeliveries to their first outcome, and stops the job when they fail."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.ledger.models import UNSETTLED, Operation, State
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync.reading import Reader
from dashboard.operations.recovery import actions, brake, queries
from dashboard.operations.recovery.brake import Mark
from dashboard.operations.recovery.models import UNSENT, Halt, Item, Job, JobEndpoint, Stage, made_by_call
from dashboard.operations.recovery.sending import Sender
from dashboard.providers.errors import ProviderError
from dashboard.providers.values import DeliveryStatus

Watched = tuple[Item, Operation, Delivery | None]


@dataclass(frozen=True)
class Verdict:
    mark: Mark
    problem: str = ""


def follow(job: Job, sender: Sender) -> None:
    _fetch(job, sender)
    job_endpoints = {job_endpoint.endpoint_id: job_endpoint for job_endpoint in job.job_endpoints}
    halt = None
    for item, operation, delivery in _watched(job):
        if verdict := _judge(operation, delivery):
            item.stage = Stage.CLOSED
            halt = _weigh(job, job_endpoints[item.endpoint_id], verdict) or halt
    if halt and queries.has_items(job, UNSENT):
        actions.halt(job, *halt)
    db.session.commit()


def _fetch(job: Job, sender: Sender) -> None:
    for item in [item for item, operation, _ in _watched(job) if operation.state in UNSETTLED]:
        sender.preflight.read(item.endpoint_id, item.event_type)
    awaited: defaultdict[Endpoint, list[str]] = defaultdict(list)
    for _, operation, delivery in _watched(job):
        if delivery and not delivery.gone and not _judge(operation, delivery):
            awaited[delivery.endpoint].append(delivery.provider_id)
    for endpoint, ids in awaited.items():
        with suppress(ProviderError):  # They stay watched, and a full window stops the sending.
            Reader(sender.provider, endpoint, sender.lease).by_id(ids)


def _watched(job: Job) -> list[Watched]:
    rows = db.session.execute(
        sa.select(Item, Operation, Delivery)
        .join(Operation, Operation.id == Item.operation_id)
        .outerjoin(Delivery, made_by_call(Delivery))
        .where(Item.job_id == job.id, Item.stage == Stage.WATCHED)
        .order_by(Item.occurred_at, Item.target_id)
    )
    return [(item, operation, delivery) for item, operation, delivery in rows]


def _judge(operation: Operation, delivery: Delivery | None) -> Verdict | None:
    """None while there is no first outcome."""
    if operation.state in (State.FAILED, State.UNKNOWN):
        return Verdict(Mark.PROVIDER_FAILED, operation.error or "")
    if delivery is None:
        return None
    if delivery.status is DeliveryStatus.DELIVERED:
        return Verdict(Mark.DELIVERED)
    if delivery.status in (DeliveryStatus.PENDING, DeliveryStatus.DELIVERING) and not delivery.failed_at:
        return None
    problem = delivery.error.text if delivery.error else f"Its status is {delivery.status}."
    return Verdict(Mark.RECEIVER_FAILED, problem)


def _weigh(job: Job, job_endpoint: JobEndpoint, verdict: Verdict) -> tuple[Halt, str] | None:
    """A canary that never reached the receiver proves nothing, so another goes, within the brake's limit."""
    job_endpoint.recent = brake.remember(job_endpoint.recent, verdict.mark)
    where = job_endpoint.endpoint.label
    if verdict.mark is Mark.DELIVERED:
        job_endpoint.cleared = True
        return None
    if verdict.mark is Mark.RECEIVER_FAILED and not job_endpoint.cleared:
        return Halt.CANARY, f"The canary to {where} failed: {verdict.problem}"
    if not brake.tripped(job_endpoint.recent, minding_receiver=job.braking):
        return None
    tally = f"{job_endpoint.recent.count(verdict.mark)} of the last {len(job_endpoint.recent)} redeliveries to {where}"
    if verdict.mark is Mark.RECEIVER_FAILED:
        return Halt.BRAKE, f"{tally} failed. The latest: {verdict.problem}"
    provider = job.connection.profile.label
    return Halt.PROVIDER, f"{provider} refused or did not confirm {tally}. The latest: {verdict.problem}"
