"""Puts a job's items into the ledger as intents, and withdraws them again.

Both go a batch at a time and can be taken up after a crash, so that a million rows hold no lock for long.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, changed_rows, db, lock
from dashboard.core.messages import Message
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import messages
from dashboard.operations.recovery.models import UNSENT, Item, Job, JobEndpoint, JobState, Stage
from dashboard.operations.recovery.senders import SENDERS


def record_batch(job: Job) -> bool:
    """Record intents for some chosen items, in the caller's transaction. False once none is left."""
    endpoint = _lock_next(job, Stage.CHOSEN)
    if endpoint is None or job.state is JobState.CANCELLED:
        return False
    SENDERS[job.purpose].intend(job, endpoint, _batch(job, Stage.CHOSEN, endpoint))
    return True


def release(job: Job) -> None:
    """Open the chains that a cancelled job will not send, in transactions of its own."""
    for stage in UNSENT:
        while _release_batch(job, stage):
            pass
    with transaction():
        job.finished_at = clock.now()


def close_endpoint(job: Job, job_endpoint: JobEndpoint, reason: Message) -> None:
    """Skip what is left for an endpoint that takes no more, in transactions of its own."""
    for stage in UNSENT:
        while _skip_batch(job, stage, job_endpoint.endpoint, reason):
            pass
    with transaction():
        its = sa.update(Item).filter_by(job_id=job.id, endpoint_id=job_endpoint.endpoint_id)
        changed_rows(its.filter_by(stage=Stage.WATCHED).values(stage=Stage.CLOSED))
        job_endpoint.closed = True


@transaction()
def _release_batch(job: Job, stage: Stage) -> bool:
    if endpoint := _lock_next(job, stage):
        _withdraw(
            job, endpoint, _batch(job, stage, endpoint), Stage.CANCELLED, job.note or messages.cancelled()
        )
    return endpoint is not None


@transaction()
def _skip_batch(job: Job, stage: Stage, endpoint: Endpoint, reason: Message) -> bool:
    _lock(job, endpoint.id)
    _withdraw(job, endpoint, batch := _batch(job, stage, endpoint), Stage.SKIPPED, reason)
    return bool(batch)


def _withdraw(job: Job, endpoint: Endpoint, batch: Sequence[Item], stage: Stage, reason: Message) -> None:
    ledger.cancel([item.operation_id for item in batch if item.operation_id], reason)
    for item in batch:
        item.stage, item.note = stage, reason
    SENDERS[job.purpose].follow(job, endpoint, [item for item in batch if item.operation_id])


def _lock_next(job: Job, stage: Stage) -> Endpoint | None:
    """Lock an endpoint that has items at this stage."""
    endpoint_id = db.session.scalar(
        sa.select(Item.endpoint_id).filter_by(job_id=job.id, stage=stage).limit(1)
    )
    if endpoint_id is None:
        return None
    _lock(job, endpoint_id)
    return db.session.get_one(Endpoint, endpoint_id)


def _lock(job: Job, endpoint_id: int) -> None:
    for key in job.locks_for(endpoint_id):
        lock(Endpoint, key)


def _batch(job: Job, stage: Stage, endpoint: Endpoint) -> Sequence[Item]:
    query = sa.select(Item).filter_by(job_id=job.id, stage=stage, endpoint_id=endpoint.id)
    return db.session.scalars(query.order_by(Item.occurred_at, Item.id).limit(BATCH)).all()
