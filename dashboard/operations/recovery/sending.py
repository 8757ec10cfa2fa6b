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
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility, messages
from dashboard.operations.recovery.models import Item, Job, JobState, Stage
from dashboard.operations.recovery.sender import Objection, PreparedCall, Sender

_EVERYTHING = (
    sa.select(Job, Item, Operation, Endpoint)
    .select_from(Item)
    .join(Operation)
    .join(Job, Job.id == Item.job_id)
    .join(Endpoint, Endpoint.id == Item.endpoint_id)
    .options(joinedload(Item.target), joinedload(Endpoint.connection))
    .where(Item.id == sa.bindparam("item_id"))
)


class ItemKey(NamedTuple):
    """Finds an item and its locks, by values that a commit does not expire."""

    item_id: int
    endpoint_ids: list[int]


def send(job: Job, item: Item, sender: Sender, *, canary: bool) -> bool:
    """Send an item that the sender has prepared. Says whether a call was made."""
    key = ItemKey(item.id, job.locks_for(item.endpoint_id))
    with transaction():
        job, item, operation, endpoint = _lock(key)
        if job.state is not JobState.RUNNING or item.stage is not Stage.QUEUED:
            return False
        eligibility.require_sendable(job.purpose, endpoint.connection)
        call = _claim(item, operation, endpoint, sender)
        if isinstance(call, Objection):
            item.stage, item.note = call
            ledger.cancel([operation.id], call.reason)
            sender.follow(job, endpoint, [item])
            return False
        item.stage, item.canary = Stage.WATCHED, canary
    ledger.perform(operation, call.make, call.keep, guard=lambda: _recording(key, sender, call))
    return True


def _claim(
    item: Item, operation: Operation, endpoint: Endpoint, sender: Sender
) -> PreparedCall[Any] | Objection:
    if reason := sender.obstacle(endpoint):
        return Objection(Stage.SKIPPED, reason)
    call = sender.call_for(item)
    if isinstance(call, Objection) or ledger.claim(operation):
        return call
    return Objection(Stage.SKIPPED, messages.withdrawn())


@contextmanager
def _recording(key: ItemKey, sender: Sender, call: PreparedCall[Any]) -> Iterator[None]:
    """Has the item and its chains follow the call's outcome."""
    job, item, operation, endpoint = _lock(key)
    on_time = operation.state is State.IN_FLIGHT
    yield
    call.note()
    if operation.state is State.PENDING:  # Provably not made. Even a job since cancelled takes it back.
        item.stage, job.finished_at = Stage.QUEUED, None
    if not (on_time and operation.result):  # Or else storing the new delivery has done it.
        sender.follow(job, endpoint, [item])


def _lock(key: ItemKey) -> tuple[Job, Item, Operation, Endpoint]:
    """Takes the endpoints' locks, and reads again in one query all that a decision rests on."""
    for endpoint_id in key.endpoint_ids:
        lock(Endpoint, endpoint_id)
    job, item, operation, endpoint = db.session.execute(_EVERYTHING, {"item_id": key.item_id}).one()
    return job, item, operation, endpoint
