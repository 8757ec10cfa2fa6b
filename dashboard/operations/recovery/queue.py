"""Puts a job's dead letters into the ledger, and takes them out again.

Both go a batch at a time and can be taken up after a crash, so that a million rows hold no lock for long.
"""

from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, changed_rows, db, lock
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries import chains, dead_letters
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility
from dashboard.operations.recovery.models import UNSENT, Item, Job, JobEndpoint, JobState, Purpose, Stage


class Entry(NamedTuple):
    item: Item
    target: str
    chain_id: str
    state: ChainState
    head_id: int | None


def enlist_batch(job: Job) -> bool:
    """Record intents for some chosen items, in the caller's transaction. False once none is left."""
    endpoint = _lock_next(job, Stage.CHOSEN)
    if endpoint is None or job.state is JobState.CANCELLED:
        return False
    entries = _batch(job, Stage.CHOSEN, endpoint)
    obstacles = {entry.target: _obstacle(entry, endpoint) for entry in entries}
    dedupe_keys = {target: target for target, obstacle in obstacles.items() if not obstacle}
    intents = ledger.intend(job.connection_id, Kind.REDELIVER, dedupe_keys, job.actor)
    for item, target, *_ in entries:
        if target in intents:
            item.stage, item.operation_id = Stage.QUEUED, intents[target]
        else:
            item.stage, item.note = Stage.SKIPPED, obstacles[target] or "It has been redelivered before."
    chains.refresh(endpoint, {entry.chain_id for entry in entries})
    return True


def release(job: Job) -> None:
    """Open the chains that a cancelled job will not send."""
    for stage in UNSENT:
        while endpoint := _lock_next(job, stage):
            _withdraw_batch(job, stage, endpoint, Stage.CANCELLED, job.note or "The job was cancelled.")
    job.finished_at = clock.now()
    db.session.commit()


def close_lane(job: Job, job_endpoint: JobEndpoint, reason: str) -> None:
    """Skip what is left for an endpoint that takes no more, and stop waiting for its outcomes."""
    for stage in UNSENT:
        while _withdraw_batch(job, stage, job_endpoint.endpoint, Stage.SKIPPED, reason):
            pass
    watched = sa.update(Item).filter_by(
        job_id=job.id, endpoint_id=job_endpoint.endpoint_id, stage=Stage.WATCHED
    )
    changed_rows(watched.values(stage=Stage.CLOSED))
    job_endpoint.closed = True
    db.session.commit()


def _withdraw_batch(job: Job, stage: Stage, endpoint: Endpoint, to: Stage, reason: str) -> bool:
    """False once none is left."""
    lock(Endpoint, endpoint.id)
    entries = _batch(job, stage, endpoint)
    ledger.cancel([entry.item.operation_id for entry in entries if entry.item.operation_id], reason)
    for entry in entries:
        entry.item.stage, entry.item.note = to, reason
    chains.refresh(endpoint, {entry.chain_id for entry in entries if entry.item.operation_id})
    db.session.commit()
    return bool(entries)


def _obstacle(entry: Entry, endpoint: Endpoint) -> str | None:
    found = eligibility.obstacle(Purpose.REDELIVER, entry.state, entry.head_id is not None, endpoint)
    return found or (eligibility.OVERTAKEN if entry.head_id != entry.item.target_id else None)


def _lock_next(job: Job, stage: Stage) -> Endpoint | None:
    """An endpoint that has items at this stage."""
    endpoint_id = db.session.scalar(
        sa.select(Item.endpoint_id).filter_by(job_id=job.id, stage=stage).limit(1)
    )
    if endpoint_id is None:
        return None
    lock(Endpoint, endpoint_id)
    return db.session.get_one(Endpoint, endpoint_id)


def _batch(job: Job, stage: Stage, endpoint: Endpoint) -> list[Entry]:
    rows = db.session.execute(
        sa.select(Item, Delivery.provider_id, Chain.provider_id, Chain.state, Chain.head_id)
        .join(Delivery, Delivery.id == Item.target_id)
        .join(Chain, dead_letters.contains(Delivery))
        .where(Item.job_id == job.id, Item.stage == stage, Item.endpoint_id == endpoint.id)
        .limit(BATCH)
    )
    return [Entry(*row) for row in rows]
