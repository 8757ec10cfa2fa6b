"""Freezes a job's dead letters as packed lists of keys, and unpacks those into items.

Packing takes a moment at any size, so a script's job can send its canary before all its items exist.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from dashboard.core.database import batches, changed_rows, db, one_of, table
from dashboard.core.transactions import batch_transaction
from dashboard.mirror.deliveries.models import Chain
from dashboard.operations.recovery import items, messages
from dashboard.operations.recovery.models import Item, Job, Omission, Pack, Stage

_FIRST = sa.select(Pack.id).where(Pack.job_id == sa.bindparam("job_id")).order_by(Pack.id).limit(1)


def pack(job: Job, target_ids: Sequence[int]) -> None:
    """Joins the caller's transaction."""
    job.total = len(target_ids)
    db.session.add_all(
        Pack(job_id=job.id, target_ids=",".join(map(str, batch)))
        for batch in batches(target_ids, items.ROWS_A_STATEMENT)
    )


def first_left(job: Job) -> int | None:
    return db.session.scalar(_FIRST, {"job_id": job.id})


def unpack_all(job: Job) -> None:
    """In transactions of its own. Several processes may do it at once."""
    while unpack_one(job):
        pass


def unpack_one(job: Job) -> bool:
    """In a transaction of its own. False if none was left."""
    if (key := first_left(job)) is None:
        return False
    with batch_transaction():
        if packed := db.session.scalar(table(Pack).delete().filter_by(id=key).returning(Pack.target_ids)):
            add_items(job, list(map(int, packed.split(","))))
    return True


def add_items(job: Job, target_ids: Sequence[int]) -> None:
    """Joins the caller's transaction. One whose chain has a newer dead letter by now is left out."""
    columns = {
        "job_id": sa.literal(job.id),
        "target_id": Chain.head_id,
        "endpoint_id": Chain.endpoint_id,
        "event_type": Chain.event_type,
        "occurred_at": Chain.occurred_at,
        "tried_before": Chain.redeliveries > 0,
        "timed_out": Chain.timed_out,
        "stage": sa.literal(Stage.CHOSEN.value),
    }
    chosen = sa.select(*columns.values()).where(one_of(Chain.head_id, target_ids))
    if changed := len(target_ids) - changed_rows(table(Item).insert().from_select(list(columns), chosen)):
        changed_rows(sa.update(Job).filter_by(id=job.id).values(total=Job.total - changed))
        subject, reason = messages.dead_letters(changed), messages.changed_after_preview()
        db.session.add(Omission(job_id=job.id, subject=subject, reason=reason, size=changed))
