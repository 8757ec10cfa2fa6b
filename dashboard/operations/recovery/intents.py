"""Puts a job's items into the ledger as intents, and withdraws them again.

Both go a batch at a time and can be taken up after a crash, so that a million rows hold no lock for long.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.messages import Message
from dashboard.core.transactions import batch_transaction, transaction
from dashboard.ledger import actions as ledger
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import items, messages, packing
from dashboard.operations.recovery.models import Item, Job, JobEndpoint, JobState, Stage
from dashboard.operations.recovery.senders import SENDERS

BATCH = 400


def record_batch(job: Job, endpoint_id: int | None = None) -> bool:
    """Record intents for the oldest chosen items of one endpoint, in a transaction. False once none is left."""
    chosen = sa.select(Item.endpoint_id).filter_by(job_id=job.id, stage=Stage.CHOSEN)
    endpoint_id = endpoint_id or db.session.scalar(chosen.order_by(Item.occurred_at).limit(1))
    if endpoint_id is None or job.state is JobState.CANCELLED:
        return False
    keys = items.oldest(job, Stage.CHOSEN, BATCH, Item.endpoint_id == endpoint_id)
    with batch_transaction():
        record(job, endpoint_id, items.still_at(Stage.CHOSEN, keys))
    return True


def record(job: Job, endpoint_id: int, chosen: sa.ColumnElement[bool]) -> None:
    """Record intents for these items of one endpoint, in the caller's transaction."""
    endpoint, batch = _lock(job, endpoint_id, chosen)
    if batch and job.state is not JobState.CANCELLED:
        SENDERS[job.purpose].intend(job, endpoint, batch)


def settle_undecided(job: Job) -> None:
    """Carry out what the person who started a replay decided about its uncertain events, in transactions of its own."""
    settle = sa.update(Item).values(stage=Stage.CHOSEN) if job.uncertain_by else sa.delete(Item)
    for batch in items.batches_at(job, Stage.UNDECIDED, items.ROWS_A_STATEMENT):
        with batch_transaction():
            changed_rows(settle.where(batch))


def release(job: Job) -> None:
    """Open the chains that a cancelled job will not send, in transactions of its own."""
    reason = job.note or messages.cancelled()
    settle_undecided(job)
    for endpoint_id in [each.endpoint_id for each in job.job_endpoints]:
        _withdraw(job, endpoint_id, Stage.CANCELLED, reason)
    with transaction():
        job.finished_at = clock.now()


def close_endpoint(job: Job, job_endpoint: JobEndpoint, reason: Message) -> None:
    """Skip what is left for an endpoint that takes no more, in transactions of its own."""
    endpoint_id = job_endpoint.endpoint_id
    _withdraw(job, endpoint_id, Stage.SKIPPED, reason)
    with transaction():
        its = sa.update(Item).filter_by(job_id=job.id, endpoint_id=endpoint_id)
        changed_rows(its.filter_by(stage=Stage.WATCHED).values(stage=Stage.CLOSED))
        job_endpoint.closed = True


def _withdraw(job: Job, endpoint_id: int, stage: Stage, reason: Message) -> None:
    packing.unpack_all(job)
    its = Item.endpoint_id == endpoint_id
    for chosen in items.batches_at(job, Stage.CHOSEN, items.ROWS_A_STATEMENT, its):
        with batch_transaction():
            _lock_endpoints(job, endpoint_id)
            changed_rows(sa.update(Item).where(chosen).values(stage=stage, note=reason))
    for queued in items.batches_at(job, Stage.QUEUED, BATCH, its):
        with batch_transaction():
            endpoint, batch = _lock(job, endpoint_id, queued)
            ledger.cancel([item.operation_id for item in batch if item.operation_id], reason)
            for item in batch:
                item.stage, item.note = stage, reason
            SENDERS[job.purpose].follow(job, endpoint, batch)


def _lock(job: Job, endpoint_id: int, which: sa.ColumnElement[bool]) -> tuple[Endpoint, Sequence[Item]]:
    _lock_endpoints(job, endpoint_id)
    batch = db.session.scalars(sa.select(Item).where(which).order_by(Item.occurred_at, Item.id)).all()
    return db.session.get_one(Endpoint, endpoint_id), batch


def _lock_endpoints(job: Job, endpoint_id: int) -> None:
    for key in job.locks_for(endpoint_id):
        lock(Endpoint, key)
