"""How many entries of each kind a job has. A job's row, and the filters that find it, read these and not its calls."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.audit.models import Entry, Outcome
from dashboard.core.database import Model, db, upsert


class JobTally(Model):
    __tablename__ = "audit_job_tallies"

    job_id: Mapped[int] = mapped_column(primary_key=True)
    actor: Mapped[str] = mapped_column(primary_key=True)
    action: Mapped[str] = mapped_column(primary_key=True)
    outcome: Mapped[Outcome] = mapped_column(primary_key=True)
    entries: Mapped[int]
    last_at: Mapped[datetime]


def has_any(job_id: int) -> bool:
    return bool(db.session.scalar(sa.select(sa.exists().where(JobTally.job_id == job_id))))


def add(like: Entry, count: int) -> None:
    key = {name: getattr(like, name) for name in ("job_id", "actor", "action", "outcome")}
    db.session.execute(
        upsert(JobTally)
        .values(entries=count, last_at=like.at, **key)
        .on_conflict_do_update(
            index_elements=list(key), set_={"entries": JobTally.entries + count, "last_at": like.at}
        )
    )


def of_jobs(job_ids: Collection[int]) -> dict[int, list[JobTally]]:
    """Each job's, in the order in which they were last added to."""
    found: dict[int, list[JobTally]] = {job_id: [] for job_id in job_ids}
    query = (
        sa.select(JobTally).where(JobTally.job_id.in_(job_ids)).order_by(JobTally.last_at, JobTally.action)
    )
    for tally in db.session.scalars(query) if job_ids else ():
        found[tally.job_id].append(tally)
    return found
