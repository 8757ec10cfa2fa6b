"""Starting and steering redelivery jobs."""

from datetime import datetime
from typing import Any, Literal, Self

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictBool

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput, NotFound
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.protection import MAX_CHOICE_BYTES
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.operations.recovery import actions, outcomes, previews, queries
from dashboard.operations.recovery.models import DEFAULT_PACE, Job, JobState, PauseReason, Purpose
from dashboard.operations.recovery.outcomes import OF_DISMISSALS, ItemOutcome, JobOutcome
from dashboard.operations.recovery.summary import warnings
from dashboard.providers.pasted import pasted_ids

blueprint = Blueprint("redeliveries", __name__)

LISTED_OMISSIONS = 1000
ONE_JOB = "/redeliveries/<int(max=999999999):id>"
"""Not the pages' `key`, since spectree can describe only werkzeug's own converters."""


class NewRedelivery(Shape):
    """Give one of `ids`, `filter` and `heldIn`."""

    ids: list[str] | None = Field(
        default=None,
        description="The id of any delivery in each chain: whole, or as short as the pages show it.",
    )
    filter: dict[str, str | list[str]] | None = Field(
        default=None, description="The filters of `GET /dead-letters`."
    )
    held_in: int | None = Field(
        default=None, ge=1, le=999_999_999, description="A job that has ended. Takes what it held back."
    )
    accept_duplicates: StrictBool = Field(
        default=False,
        description="With `heldIn`: send them although the provider's list may hide an earlier redelivery."
        " Your app may then process an event twice.",
    )
    connection: str | None = None
    per_second: float = Field(default=DEFAULT_PACE, ge=actions.SLOWEST, le=actions.FASTEST)


class LeftOut(Shape):
    subject: str
    reason: str


class Redelivery(Shape):
    id: int
    connection: str
    state: Literal["running", "paused", "done", "cancelled"]
    outcome: JobOutcome = Field(description="Only `delivered` means that all that was asked for has arrived.")
    total: int
    sent: int = Field(description="How many the provider has accepted.")
    per_second: float
    fates: dict[ItemOutcome, int] = Field(description="They add up to `total`.")
    reasons: dict[ItemOutcome, str] = Field(description="For each of `fates` that has reasons, one of them.")
    warnings: list[str] = Field(description="Why it is waiting, or has held dead letters back.")
    waiting_until: datetime | None = Field(description="The end of a wait that the provider asked for.")
    overridden_by: str | None = Field(description="Who accepted duplicates.")
    paused_by: PauseReason | None
    note: str | None
    left_out: list[LeftOut] = Field(
        description=f"The first {LISTED_OMISSIONS:,}. They are not part of `total`."
    )
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def from_job(cls, job: Job) -> Self:
        state, progress = job.state.value, outcomes.progress(job)
        omissions = queries.omissions(job, LISTED_OMISSIONS)
        return cls(
            id=job.id,
            connection=job.connection.name,
            state=state,
            outcome=progress.outcome,
            total=job.total,
            sent=progress.sent,
            per_second=job.per_second,
            fates={each: progress.counts[each] for each in ItemOutcome if each not in OF_DISMISSALS},
            reasons=progress.reasons,
            warnings=warnings(progress),
            waiting_until=progress.rate_limited_until,
            overridden_by=job.overridden_by,
            paused_by=job.halt,
            note=str(job.note) if job.note else None,
            left_out=[LeftOut(subject=str(each.subject), reason=str(each.reason)) for each in omissions],
            started_at=job.started_at,
            finished_at=job.finished_at,
        )


@blueprint.post("/redeliveries")
@operation(Role.OPERATOR, Redelivery, status=202, body=NewRedelivery, max_bytes=MAX_CHOICE_BYTES)
def start() -> ResponseReturnValue:
    """Redeliver dead letters: a canary for each endpoint, then the rest."""
    asked = NewRedelivery.model_validate(request.get_json() or {})
    job = _choose(asked)
    actions.start(job, actor(), asked.per_second, accept_duplicates=asked.accept_duplicates)
    return Redelivery.from_job(job).wire(), 202, {"Location": url_for(".show", id=job.id)}


@blueprint.get(ONE_JOB)
@operation(Role.VIEWER, Redelivery)
def show(id: int) -> dict[str, Any]:
    """Show a job's progress."""
    return Redelivery.from_job(_job(id)).wire()


@blueprint.post(f"{ONE_JOB}/pause")
@operation(Role.OPERATOR, Redelivery)
def pause(id: int) -> dict[str, Any]:
    """Pause a job."""
    actions.pause(job := _job(id), actor())
    return Redelivery.from_job(job).wire()


@blueprint.post(f"{ONE_JOB}/resume")
@operation(Role.OPERATOR, Redelivery)
def resume(id: int) -> dict[str, Any]:
    """Resume a job. If it paused itself, a new canary goes first."""
    actions.resume(job := _job(id), actor())
    return Redelivery.from_job(job).wire()


@blueprint.post(f"{ONE_JOB}/cancel")
@operation(Role.OPERATOR, Redelivery)
def cancel(id: int) -> dict[str, Any]:
    """Cancel a job. The dead letters that it has not sent are open again."""
    actions.cancel(job := _job(id), actor())
    return Redelivery.from_job(job).wire()


def _job(job_id: int) -> Job:
    job = queries.get(job_id)
    if job.purpose is not Purpose.REDELIVER or job.state is JobState.PREVIEW:
        raise NotFound(f"There is no redelivery job {job_id}.")
    return job


def _choose(asked: NewRedelivery) -> Job:
    """Make the preview. A blank filter is most likely a variable that was not set, and must not mean "all"."""
    if sum(each is not None for each in (asked.ids, asked.filter, asked.held_in)) > 1:
        raise BadInput("Give only one of ids, filter and heldIn.")
    given = {
        name: [value] if isinstance(value, str) else value for name, value in (asked.filter or {}).items()
    }
    for name, values in given.items():
        if not values or not all(value.isprintable() and value.strip() for value in values):
            raise BadInput(f"The filter “{name[:40]}” is empty.")
    if scope.pairs("connection"):
        raise BadInput("Filters go in the body, and not in the URL.")
    names = (asked.connection, request.args.get("connection"))
    pairs = [(name, value) for name, values in given.items() for value in values]
    filters = Filter([*pairs, *(("connection", name) for name in names if name)], FOR_DEAD_LETTERS)
    if asked.held_in:
        return previews.held_in(_job(asked.held_in), actor(), filters.connection)
    if given.keys() - {"connection"}:
        return previews.by_filter(filters, Purpose.REDELIVER, actor())
    return previews.by_ids(
        pasted_ids(" ".join(asked.ids or [])), filters.connection, Purpose.REDELIVER, actor()
    )
