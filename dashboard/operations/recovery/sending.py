"""Takes one item of a job through the ledger: a last check, the claim, the call and its record."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core.database import db, lock
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Operation, State
from dashboard.mirror.deliveries import chains
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility, messages
from dashboard.operations.recovery.models import Item, Job, JobState, Stage
from dashboard.operations.recovery.sender import Objection, PreparedCall, Sender

_EVERYTHING = (
    sa.select(Job, Item, Operation)
    .select_from(Item)
    .join(Operation)
    .join(Job, Job.id == Item.job_id)
    .options(joinedload(Item.target).joinedload(Delivery.endpoint).joinedload(Endpoint.connection))
    .where(Item.job_id == sa.bindparam("job_id"), Item.target_id == sa.bindparam("target_id"))
)


class ItemKey(NamedTuple):
    """Finds an item and its lock, by values that a commit does not expire."""

    job_id: int
    target_id: int
    endpoint_id: int


def send(item: Item, sender: Sender, *, canary: bool) -> bool:
    """Send an item that the sender has prepared. Says whether a call was made."""
    key = ItemKey(item.job_id, item.target_id, item.endpoint_id)
    with transaction():
        job, item, operation = _lock(key)
        if job.state is not JobState.RUNNING or item.stage is not Stage.QUEUED:
            return False
        call = _claim(job, item, operation, sender)
        if isinstance(call, Objection):
            item.stage, item.note = call
            ledger.cancel([operation.id], call.reason)
            _refresh_chain(item)
            return False
        item.stage, item.canary = Stage.WATCHED, canary
    ledger.perform(operation, call.make, call.keep, guard=lambda: _recording(key))
    return True


def _claim(job: Job, item: Item, operation: Operation, sender: Sender) -> PreparedCall[Any] | Objection:
    """Goes by the chain's deliveries alone, since its stored state counts this very intent."""
    target = item.target
    eligibility.require_sendable(job.purpose, target.endpoint.connection)
    members = chains.members_of(target.connection_id, [target.chain_id])[target.chain_id]
    head, state = chains.head_of(members), chains.state_of([member.status for member in members])
    if reason := eligibility.item_obstacle(
        job.purpose, item, state, head.id if head else None, target.endpoint
    ):
        return Objection(Stage.SKIPPED, reason)
    call = sender.call_for(item, members)
    if isinstance(call, Objection) or ledger.claim(operation):
        return call
    return Objection(Stage.SKIPPED, messages.withdrawn())


@contextmanager
def _recording(key: ItemKey) -> Iterator[None]:
    """Has the item and its chain follow the call's outcome."""
    job, item, operation = _lock(key)
    on_time = operation.state is State.IN_FLIGHT
    yield
    if (
        operation.state is State.PENDING
    ):  # It was provably not made. Even a job since cancelled takes it back.
        item.stage, job.finished_at = Stage.QUEUED, None
    if not (on_time and operation.result):  # Or else storing the new delivery has done it.
        _refresh_chain(item)


def _lock(key: ItemKey) -> tuple[Job, Item, Operation]:
    """Takes the endpoint's lock, and reads again in one query all that a decision rests on."""
    lock(Endpoint, key.endpoint_id)
    job, item, operation = db.session.execute(_EVERYTHING, key._asdict()).one()
    return job, item, operation


def _refresh_chain(item: Item) -> None:
    chains.refresh(item.target.endpoint, [item.target.chain_id])
