"""Starting and steering redelivery jobs."""

from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictBool

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api import reading, retries
from dashboard.entrypoints.api.job_shapes import (
    DeadLetterChoice,
    JobShape,
    Resumption,
    started_job,
)
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.protection import MAX_CHOICE_BYTES
from dashboard.operations.recovery import actions, previews, time_outs
from dashboard.operations.recovery.models import DEFAULT_PACE, Job, Purpose

blueprint = Blueprint("redeliveries", __name__)

ONE_JOB = f"/redeliveries/{reading.NUMBER}"


class NewRedelivery(DeadLetterChoice):
    """Give one of `ids`, `filter` and `heldIn`."""

    held_in: int | None = Field(
        default=None, ge=1, le=999_999_999, description="A job that has ended. Takes what it held back."
    )
    accept_duplicates: StrictBool = Field(
        default=False,
        description="With `heldIn`: send them although the provider's list may hide an earlier redelivery."
        " With only unconfirmed dead letters, by `ids` or by the filter `state`: send them again."
        " Your app may then process an event twice.",
    )
    leave_out_timed_out: StrictBool = Field(
        default=False, description="Do not send what timed out or was cut off. `leftOut` lists each one."
    )
    per_second: float = Field(default=DEFAULT_PACE, ge=actions.SLOWEST, le=actions.FASTEST)


class Redelivery(JobShape):
    pass


@blueprint.post("/redeliveries")
@operation(Role.OPERATOR, Redelivery, status=202, body=NewRedelivery, max_bytes=MAX_CHOICE_BYTES)
def start() -> ResponseReturnValue:
    """Redeliver dead letters: a canary for each endpoint, then the rest."""
    asked = reading.body(NewRedelivery)
    job = _choose(asked)
    if asked.leave_out_timed_out:
        time_outs.leave_out(job)
    retries.nothing_done_yet()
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
@operation(Role.OPERATOR, Redelivery, body=Resumption)
def resume(id: int) -> dict[str, Any]:
    """Resume a job. If it paused itself, a new canary goes first."""
    actions.resume(job := _job(id), actor(), regardless=reading.body(Resumption).regardless)
    return Redelivery.from_job(job).wire()


@blueprint.post(f"{ONE_JOB}/cancel")
@operation(Role.OPERATOR, Redelivery)
def cancel(id: int) -> dict[str, Any]:
    """Cancel a job. The dead letters that it has not sent are open again."""
    actions.cancel(job := _job(id), actor())
    return Redelivery.from_job(job).wire()


def _job(job_id: int) -> Job:
    return started_job(job_id, Purpose.REDELIVER)


def _choose(asked: NewRedelivery) -> Job:
    if sum(each is not None for each in (asked.ids, asked.filter, asked.held_in)) > 1:
        raise BadInput("Give only one of ids, filter and heldIn.")
    if asked.held_in:
        return previews.held_in(_job(asked.held_in), actor(), reading.named_connection(asked.connection))
    return asked.preview(Purpose.REDELIVER)
