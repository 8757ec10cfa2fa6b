"""Follows a job's own redeliveries to their first outcome, and stops the job when they fail."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.deliveries.models import Delivery
from dashboard.endpoints.models import Endpoint
from dashboard.operations.models import UNSETTLED, Operation, State
from dashboard.providers.errors import ProviderError
from dashboard.providers.values import DeliveryStatus
from dashboard.redelivery import actions, brake, fates, queries
from dashboard.redelivery.models import UNSENT, Halt, Item, Job, Lane, Stage
from dashboard.redelivery.sending import Sender
from dashboard.sync.reading import Reader

Watched = tuple[Item, Operation, Delivery | None]


@dataclass(frozen=True)
class Verdict:
    delivered: bool
    problem: str = ""
    from_receiver: bool = True


def follow(job: Job, sender: Sender) -> None:
    _fetch(job, sender)
    lanes = {lane.endpoint_id: lane for lane in job.lanes}
    halt = None
    for item, operation, delivery in _watched(job):
        if verdict := _judge(operation, delivery):
            item.stage = Stage.CLOSED
            halt = _weigh(job, lanes[item.endpoint_id], verdict) or halt
    if halt and queries.has_items(job, UNSENT):
        actions.halt(job, *halt)
    db.session.commit()


def _fetch(job: Job, sender: Sender) -> None:
    for item in [item for item, operation, _ in _watched(job) if operation.state in UNSETTLED]:
        sender.look(item)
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
        .outerjoin(Delivery, fates.made_by_call(Delivery))
        .where(Item.job_id == job.id, Item.stage == Stage.WATCHED)
        .order_by(Item.occurred_at, Item.target_id)
    )
    return [(item, operation, delivery) for item, operation, delivery in rows]


def _judge(operation: Operation, delivery: Delivery | None) -> Verdict | None:
    """None while there is no first outcome."""
    if operation.state in (State.FAILED, State.UNKNOWN):
        return Verdict(False, operation.error or "", from_receiver=False)
    if delivery is None:
        return None
    if delivery.status is DeliveryStatus.DELIVERED:
        return Verdict(True)
    if delivery.status in (DeliveryStatus.PENDING, DeliveryStatus.DELIVERING) and not delivery.failed_at:
        return None
    return Verdict(False, delivery.error.text if delivery.error else f"Its status is {delivery.status}.")


def _weigh(job: Job, lane: Lane, verdict: Verdict) -> tuple[Halt, str] | None:
    """A canary that never reached the receiver proves nothing, so another goes, within the brake's limit."""
    lane.recent = brake.remember(lane.recent, verdict.delivered)
    if verdict.delivered:
        lane.cleared = True
    elif not lane.cleared and verdict.from_receiver:
        return Halt.CANARY, f"The canary to {lane.endpoint.label} failed: {verdict.problem}"
    elif brake.tripped(lane.recent) and (job.braking or not verdict.from_receiver):
        tally = f"{brake.failures(lane.recent)} of the last {len(lane.recent)}"
        return (
            Halt.BRAKE,
            f"{tally} redeliveries to {lane.endpoint.label} failed. The latest: {verdict.problem}",
        )
    return None
