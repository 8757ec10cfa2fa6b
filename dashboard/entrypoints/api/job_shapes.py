"""What the calls for jobs share: a job's shape, and the filter that chooses for it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Self

from flask import request
from pydantic import Field, StrictBool

from dashboard.core.errors import BadInput, NotFound
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.operations.recovery import outcomes, previews, queries
from dashboard.operations.recovery.models import Job, JobState, PauseReason, Purpose
from dashboard.operations.recovery.outcomes import OF_SENDING, ItemOutcome, JobOutcome
from dashboard.operations.recovery.summary import warnings
from dashboard.providers.pasted import pasted_ids

LISTED_OMISSIONS = 1000
NOUNS = {Purpose.REDELIVER: "redelivery", Purpose.REPLAY: "replay", Purpose.DISMISS: "dismissal"}


class LeftOut(Shape):
    subject: str
    reason: str


class JobShape(Shape):
    id: int
    connection: str
    state: Literal["running", "paused", "done", "cancelled"]
    outcome: JobOutcome = Field(description="Only `delivered` means that all that was asked for has arrived.")
    total: int
    sent: int = Field(description="How many the provider, or for a replay the receiver, has accepted.")
    per_second: float
    fates: dict[ItemOutcome, int] = Field(description="They add up to `total`.")
    reasons: dict[ItemOutcome, str] = Field(description="For each of `fates` that has reasons, one of them.")
    warnings: list[str] = Field(description="Why it is waiting, or has held something back.")
    waiting_until: datetime | None = Field(description="The end of a wait that it was asked for.")
    overridden_by: str | None = Field(description="Who accepted duplicates.")
    paused_by: PauseReason | None
    note: str | None
    left_out: list[LeftOut] = Field(
        description=f"The first {LISTED_OMISSIONS:,}. They are not part of `total`."
    )
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def from_job(cls, job: Job, **more: object) -> Self:
        state, progress = job.state.value, outcomes.progress(job)
        return cls(
            id=job.id,
            connection=job.connection.name,
            state=state,
            outcome=progress.outcome,
            total=job.total,
            sent=progress.sent,
            per_second=job.per_second,
            fates={each: progress.counts[each] for each in OF_SENDING},
            reasons=progress.reasons,
            warnings=warnings(progress),
            waiting_until=progress.rate_limited_until,
            overridden_by=job.overridden_by or job.uncertain_by,
            paused_by=job.halt,
            note=str(job.note) if job.note else None,
            left_out=left_out(job),
            started_at=job.started_at,
            finished_at=job.finished_at,
            **more,
        )


class DeadLetterChoice(Shape):
    ids: list[str] | None = Field(
        default=None,
        description="The id of any delivery in each chain: whole, or as short as the pages show it.",
    )
    filter: dict[str, str | list[str]] | None = Field(
        default=None, description="The filters of `GET /dead-letters`."
    )
    connection: str | None = None

    def preview(self, purpose: Purpose) -> Job:
        filters = read_filter(self.filter or {}, self.connection)
        if (self.filter or {}).keys() - {"connection"}:
            return previews.by_filter(filters, purpose, actor(), to_show=False)
        return previews.by_ids(pasted_ids(" ".join(self.ids or [])), filters.connection, purpose, actor())


class Resumption(Shape):
    regardless: StrictBool = Field(default=False, description="Go on although a guard has paused it.")


def left_out(job: Job) -> list[LeftOut]:
    omissions = queries.omissions(job, LISTED_OMISSIONS)
    return [LeftOut(subject=str(each.subject), reason=str(each.reason)) for each in omissions]


def started_job(job_id: int, purpose: Purpose) -> Job:
    job = queries.get(job_id)
    if job.purpose is not purpose or job.state is JobState.PREVIEW:
        raise NotFound(f"There is no {NOUNS[purpose]} job {job_id}.")
    return job


def read_filter(asked: Mapping[str, str | list[str]], connection: str | None) -> Filter:
    """A blank filter is most likely a variable that was not set, and must not mean "all"."""
    given = {name: [value] if isinstance(value, str) else value for name, value in asked.items()}
    for name, values in given.items():
        if not values or not all(value.isprintable() and value.strip() for value in values):
            raise BadInput(f"The filter “{name[:40]}” is empty.")
    names = (connection, request.args.get("connection"))
    pairs = [(name, value) for name, values in given.items() for value in values]
    return scope.filter_from([*pairs, *(("connection", name) for name in names if name)], FOR_DEAD_LETTERS)
