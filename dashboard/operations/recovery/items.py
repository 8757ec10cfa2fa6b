"""Goes through a job's items a batch at a time, so that a million of them hold no lock for long."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from dashboard.core.database import db, one_of, unindexed
from dashboard.operations.recovery.models import Item, Job, Stage

ROWS_A_STATEMENT = 5000
"""For one statement that changes one table."""


def oldest(job: Job, stage: Stage, limit: int, *conditions: sa.ColumnElement[bool]) -> Sequence[int]:
    """Their keys. Read them before taking a lock, since conditions can make it a long search."""
    query = sa.select(Item.id).filter_by(job_id=job.id, stage=stage).where(*conditions)
    return db.session.scalars(query.order_by(Item.occurred_at, Item.id).limit(limit)).all()


def still_at(stage: Stage, keys: Sequence[int]) -> sa.ColumnElement[bool]:
    return one_of(Item.id, keys) & (unindexed(Item.stage) == stage)


def batches_at(
    job: Job, stage: Stage, size: int, *conditions: sa.ColumnElement[bool]
) -> Iterator[sa.ColumnElement[bool]]:
    """A condition for each batch. The caller must take it out of that stage."""
    while keys := oldest(job, stage, size, *conditions):
        yield still_at(stage, keys)
