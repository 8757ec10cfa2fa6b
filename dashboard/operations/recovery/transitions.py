"""Moves a job from one state to another, and audits that. Each function joins the caller's transaction."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.messages import Message
from dashboard.operations.recovery import messages, outcomes
from dashboard.operations.recovery.models import UNFINISHED, Job, JobState, PauseReason


def halt(job: Job, why: PauseReason, note: Message) -> None:
    """The job pauses itself. One redelivery is cancelled, which gives the operator their button back."""
    if job.total == 1 and not job.is_replay:
        cancel(job, HOOKWATCH, note)
    elif move(job, [JobState.RUNNING], JobState.PAUSED, halt=why, note=note):
        record(job, HOOKWATCH, "job.pause", note)


def cancel(job: Job, actor: str, note: Message) -> bool:
    """Its unsent items stay queued until `intents.release` has been through them."""
    if cancelled := move(job, UNFINISHED, JobState.CANCELLED, halt=None, note=note):
        record(job, actor, "job.cancel", note)
    return cancelled


def finish(job: Job) -> None:
    """End a job that has nothing left to send, even if it was paused."""
    inactive = [each.endpoint.label for each in job.job_endpoints if each.closed]
    note = messages.endpoints_inactive(inactive) if inactive else None
    audited = job.total > 1
    sent = outcomes.progress(job).sent if audited else 0  # It reads every item, so before the write.
    if move(job, UNFINISHED, JobState.DONE, finished_at=clock.now(), halt=None, note=note) and audited:
        record(job, HOOKWATCH, "job.finish", messages.finished(sent, job.total))


def move(job: Job, before: Collection[JobState], state: JobState, **values: Any) -> bool:
    """False if the job was in none of the states `before`. A job that ends loses its secret."""
    if state not in UNFINISHED:
        values["secret"] = None
    moved = changed_rows(
        sa.update(Job)
        .where(Job.id == job.id, Job.state.in_(before))
        .values(state=state, awaiting_list=False, **values)
    )
    db.session.expire(job)
    return moved == 1


def record(job: Job, actor: str, action: str, detail: Message | None = None) -> None:
    audit.record(actor, action, detail=detail, connection_id=job.connection_id, job_id=job.id)
