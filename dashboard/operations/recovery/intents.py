"""Puts a job's dead letters into the ledger as intents, and withdraws them again.

Both go a batch at a time and can be taken up after a crash, so that a million rows hold no lock for long.
"""

from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, changed_rows, db, lock
from dashboard.core.messages import Message
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.mirror.deliveries import chains, lookup
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility, messages
from dashboard.operations.recovery.models import UNSENT, Item, Job, JobEndpoint, JobState, Stage
from dashboard.operations.recovery.senders import SENDERS


class ItemWithChain(NamedTuple):
    item: Item
    target: str
    chain_id: str
    state: ChainState
    head_id: int | None


def record_batch(job: Job) -> bool:
    """Record intents for some chosen items, in the caller's transaction. False once none is left."""
    endpoint = _lock_next(job, Stage.CHOSEN)
    if endpoint is None or job.state is JobState.CANCELLED:
        return False
    batch = _batch(job, Stage.CHOSEN, endpoint)
    obstacles = {
        each.target: eligibility.item_obstacle(job.purpose, each.item, each.state, each.head_id, endpoint)
        for each in batch
    }
    dedupe_keys = {target: target for target, obstacle in obstacles.items() if not obstacle}
    recorded = ledger.intend(job.connection_id, SENDERS[job.purpose].kind, dedupe_keys, job.actor)
    for item, target, *_ in batch:
        if target in recorded:
            item.stage, item.operation_id = Stage.QUEUED, recorded[target]
        else:
            item.stage, item.note = Stage.SKIPPED, obstacles[target] or messages.sent_before()
    chains.refresh(endpoint, {each.chain_id for each in batch})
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
        _withdraw(_batch(job, stage, endpoint), endpoint, Stage.CANCELLED, job.note or messages.cancelled())
    return endpoint is not None


@transaction()
def _skip_batch(job: Job, stage: Stage, endpoint: Endpoint, reason: Message) -> bool:
    lock(Endpoint, endpoint.id)
    _withdraw(batch := _batch(job, stage, endpoint), endpoint, Stage.SKIPPED, reason)
    return bool(batch)


def _withdraw(batch: list[ItemWithChain], endpoint: Endpoint, stage: Stage, reason: Message) -> None:
    ledger.cancel([each.item.operation_id for each in batch if each.item.operation_id], reason)
    for each in batch:
        each.item.stage, each.item.note = stage, reason
    chains.refresh(endpoint, {each.chain_id for each in batch if each.item.operation_id})


def _lock_next(job: Job, stage: Stage) -> Endpoint | None:
    """Lock an endpoint that has items at this stage."""
    endpoint_id = db.session.scalar(
        sa.select(Item.endpoint_id).filter_by(job_id=job.id, stage=stage).limit(1)
    )
    if endpoint_id is None:
        return None
    lock(Endpoint, endpoint_id)
    return db.session.get_one(Endpoint, endpoint_id)


def _batch(job: Job, stage: Stage, endpoint: Endpoint) -> list[ItemWithChain]:
    rows = db.session.execute(
        sa.select(Item, Delivery.provider_id, Chain.provider_id, Chain.state, Chain.head_id)
        .join(Delivery, Delivery.id == Item.target_id)
        .join(Chain, lookup.in_its_chain(Delivery))
        .where(Item.job_id == job.id, Item.stage == stage, Item.endpoint_id == endpoint.id)
        .limit(BATCH)
    )
    return list(map(ItemWithChain._make, rows))
