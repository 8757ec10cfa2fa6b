"""Starting and steering replay jobs."""

from typing import Any, Self

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, SecretStr, StrictBool

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api import reading, retries
from dashboard.entrypoints.api.job_shapes import JobShape, Resumption, read_filter, started_job
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.protection import MAX_CHOICE_BYTES
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import time_outs
from dashboard.operations.recovery.models import DEFAULT_PACE, Job, Purpose
from dashboard.operations.recovery.replay import actions, planning, previews
from dashboard.providers.pasted import pasted_ids

blueprint = Blueprint("api_replays", __name__)

ONE_JOB = f"/replays/{reading.NUMBER}"


class NewReplay(Shape):
    """With none of `ids`, `filter`, `events` and `again`, it takes all that the endpoint missed."""

    endpoint: str = Field(description="The endpoint that missed the events.")
    to: str | None = Field(
        default=None, description="An active endpoint of its connection. By default, itself."
    )
    secret: SecretStr = Field(description="The signing secret of `to`. It is wiped when the job ends.")
    ids: list[str] | None = Field(
        default=None, description="Dead letters, lost events or cancelled deliveries."
    )
    filter: dict[str, str | list[str]] | None = Field(
        default=None, description="The filters of `GET /dead-letters`."
    )
    events: list[str] | None = Field(default=None, description="Captured events.")
    again: int | None = Field(
        default=None, ge=1, le=999_999_999, description="A replay that has ended. Takes what is left of it."
    )
    include_cancelled: StrictBool = Field(
        default=True, description="Whether a filter takes cancelled deliveries."
    )
    include_uncertain: StrictBool = Field(
        default=False, description="Also send the events that your app may already have, and process twice."
    )
    leave_out_timed_out: StrictBool = Field(
        default=False, description="Do not send what timed out or was cut off. `leftOut` lists each one."
    )
    connection: str | None = None
    per_second: float = Field(default=DEFAULT_PACE, ge=jobs.SLOWEST, le=jobs.FASTEST)


class ResumeReplay(Resumption):
    secret: SecretStr | None = Field(default=None, description="Takes the place of the job's secret.")


class ReplayJob(JobShape):
    endpoint: str
    to: str

    @classmethod
    def from_replay(cls, job: Job) -> Self:
        source, target = job.route
        return cls.from_job(job, endpoint=source.provider_id, to=target.provider_id)


@blueprint.post("/replays")
@operation(Role.OPERATOR, ReplayJob, status=202, body=NewReplay, max_bytes=MAX_CHOICE_BYTES)
def start() -> ResponseReturnValue:
    """Send Hookwatch's own copies of the events that an endpoint missed: a canary, then the rest."""
    asked = reading.body(NewReplay)
    secret = actions.read_secret(asked.secret.get_secret_value())
    job = planning.finish(_choose(asked))
    if asked.leave_out_timed_out:
        time_outs.leave_out(job)
    retries.nothing_done_yet()
    actions.start(job, actor(), secret, asked.per_second, include_uncertain=asked.include_uncertain)
    return ReplayJob.from_replay(job).wire(), 202, {"Location": url_for(".show", id=job.id)}


@blueprint.get(ONE_JOB)
@operation(Role.VIEWER, ReplayJob)
def show(id: int) -> dict[str, Any]:
    """Show a replay's progress."""
    return ReplayJob.from_replay(started_job(id, Purpose.REPLAY)).wire()


@blueprint.post(f"{ONE_JOB}/pause")
@operation(Role.OPERATOR, ReplayJob)
def pause(id: int) -> dict[str, Any]:
    """Pause a replay."""
    jobs.pause(job := started_job(id, Purpose.REPLAY), actor())
    return ReplayJob.from_replay(job).wire()


@blueprint.post(f"{ONE_JOB}/resume")
@operation(Role.OPERATOR, ReplayJob, body=ResumeReplay)
def resume(id: int) -> dict[str, Any]:
    """Resume a replay, with another secret if one is given. If it paused itself, a new canary goes first."""
    asked = reading.body(ResumeReplay)
    actions.resume(
        job := started_job(id, Purpose.REPLAY),
        actor(),
        "" if asked.secret is None else actions.read_secret(asked.secret.get_secret_value()),
        regardless=asked.regardless,
    )
    return ReplayJob.from_replay(job).wire()


@blueprint.post(f"{ONE_JOB}/cancel")
@operation(Role.OPERATOR, ReplayJob)
def cancel(id: int) -> dict[str, Any]:
    """Cancel a replay. The dead letters whose events it has not sent are open again."""
    jobs.cancel(job := started_job(id, Purpose.REPLAY), actor())
    return ReplayJob.from_replay(job).wire()


def _choose(asked: NewReplay) -> Job:
    if sum(each is not None for each in (asked.ids, asked.filter, asked.events, asked.again)) > 1:
        raise BadInput("Give only one of ids, filter, events and again.")
    if "endpoint" in (asked.filter or {}):
        raise BadInput("Give the endpoint beside the filter, and not in it.")
    filters = read_filter({**(asked.filter or {}), "endpoint": asked.endpoint}, asked.connection)
    earlier = started_job(asked.again, Purpose.REPLAY) if asked.again else None
    source, target = previews.route(filters, asked.to, earlier)
    actions.require_reachable(target)
    if earlier:
        return previews.again(earlier, actor(), target)
    if asked.events is not None:
        return previews.by_event_ids(asked.events, source, actor(), target)
    if asked.ids is not None:
        return previews.by_ids(pasted_ids(" ".join(asked.ids)), None, actor(), target, source=source)
    return previews.by_filter(filters, actor(), target, cancelled=asked.include_cancelled)
