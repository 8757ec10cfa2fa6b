"""Starts and steers redelivery jobs. `runner` does the sending."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock
from dashboard.core.database import BATCH, changed_rows, db, lock
from dashboard.core.errors import BadInput, NotFound, Stale, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import plural
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.clients import require_writable
from dashboard.mirror.deliveries import chains, dead_letters
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import choosing, eligibility, outcomes, queries, queue
from dashboard.operations.recovery.models import (
    DEFAULT_PACE,
    UNFINISHED,
    Halt,
    Item,
    Job,
    JobState,
    Purpose,
    Stage,
)

SLOWEST, FASTEST = 0.01, 1000


def redeliver(target: Delivery, actor: str, *, overriding: int | None = None, held: int | None = None) -> Job:
    """One click. It names the dead letter that the operator saw, so a stale page sends nothing.

    `overriding` is the unknown call whose risk the operator has accepted, and `held` the call that was held back.
    """
    require_writable(target.endpoint.connection)
    lock(Endpoint, target.endpoint_id)
    if overriding is not None:
        _override_unknown(target, overriding, actor)
    chain = _current_chain(target)
    if reason := eligibility.why_not_redeliver(chain):
        raise UserError(f"Not sent. {reason}")
    job = choosing.one(chain, actor)
    if held is not None:
        job.held_in = _job_that_held(chain, held).id
        _override_list(job, actor, chain.provider_id)
    job.state, job.started_at = JobState.RUNNING, clock.now()
    queue.enlist_batch(job)
    db.session.commit()
    return job


def start(
    job: Job,
    actor: str,
    per_second: float = DEFAULT_PACE,
    *,
    accept_duplicates: bool = False,
    seen: Seen = UNSEEN,
) -> None:
    """The same person asking for the same thing twice starts it once.

    `accept_duplicates` sends what an earlier job held back, whatever the provider's list lacks.
    """
    require_writable(job.connection)
    if job.purpose is not Purpose.REDELIVER:
        raise UserError("That preview is for a dismissal.")
    if accept_duplicates and job.held_in is None:
        raise BadInput("Duplicates can be accepted only for the dead letters that a job has held back.")
    if not job.total:
        raise UserError(f"Nothing can be redelivered. {queries.first_omission(job)}")
    seen.require("The preview", total=job.total)
    values = {"per_second": _pace(per_second), "actor": actor, "started_at": clock.now()}
    if _move(job, [JobState.PREVIEW], JobState.RUNNING, **values):
        detail = f"{plural(job.total, 'dead letter')} at {per_second:g} a second. {job.scope}"
        _audit(actor, "job.start", job, detail)
        if accept_duplicates:
            _override_list(job, actor, plural(job.total, "dead letter"))
        db.session.commit()
        queue.enlist_batch(job)
    elif (job.actor, job.per_second) != (actor, per_second):
        raise Stale(
            f"{job.actor} has already started this job, at {job.per_second:g} a second."
            " Your request changed nothing."
        )
    db.session.commit()


def pause(job: Job, actor: str, seen: Seen = UNSEEN) -> None:
    _lock_as_seen(job, seen)
    if _move(job, [JobState.RUNNING], JobState.PAUSED, halt=Halt.OPERATOR, note=f"Paused by {actor}."):
        _audit(actor, "job.pause", job)
    db.session.commit()
    _expect(job, JobState.PAUSED)


def halt(job: Job, why: Halt, note: str) -> None:
    """The job pauses itself. A job of one is cancelled, which gives the operator their button back."""
    if job.total == 1:
        _cancel(job, HOOKWATCH, note)
    elif _move(job, [JobState.RUNNING], JobState.PAUSED, halt=why, note=note):
        _audit(HOOKWATCH, "job.pause", job, note)
    db.session.commit()


def pause_all_after_restore() -> None:
    for job in db.session.scalars(sa.select(Job).filter_by(state=JobState.RUNNING)).all():
        halt(
            job,
            Halt.RESTORED,
            "The database was restored from a backup, so some of this may have been sent since.",
        )


def resume(job: Job, actor: str, *, regardless: bool = False, seen: Seen = UNSEEN) -> None:
    """After redeliveries failed, a new canary goes first.

    `regardless` drops the guard that paused the job: the canary, or else the brake too.
    An override of the provider's list ends here: more may have been sent meanwhile, above all before a restore.
    """
    require_writable(job.connection)
    _lock_as_seen(job, seen)
    why = job.halt
    values = {"halt": None, "note": None, "overridden_by": None, "resumes": Job.resumes + 1}
    if _move(job, [JobState.PAUSED], JobState.RUNNING, **values):
        guarded = why in (Halt.CANARY, Halt.BRAKE, Halt.NO_OUTCOME)
        if why is Halt.PROVIDER:
            _rearm(job, cleared=False)
        elif guarded:
            _rearm(job, cleared=regardless)
            job.braking = job.braking and not (regardless and why is Halt.BRAKE)
        _audit(actor, "job.resume", job, f"Regardless of the {why}" if guarded and regardless else "")
    db.session.commit()
    _expect(job, JobState.RUNNING)


def cancel(job: Job, actor: str, note: str | None = None, *, seen: Seen = UNSEEN) -> None:
    """What was sent stays sent; the rest are open again."""
    _lock_as_seen(job, seen)
    _cancel(job, actor, note or f"Cancelled by {actor}.")
    _expect(job, JobState.CANCELLED)


def finish(job: Job) -> None:
    """Ends a job that has nothing left to send, even if it was paused."""
    inactive = " ".join(
        f"{job_endpoint.endpoint.label} is no longer active."
        for job_endpoint in job.job_endpoints
        if job_endpoint.closed
    )
    values = {"finished_at": clock.now(), "halt": None, "note": inactive or None}
    if _move(job, UNFINISHED, JobState.DONE, **values) and job.total > 1:
        _audit(HOOKWATCH, "job.finish", job, f"{outcomes.progress(job).sent:,} of {job.total:,} sent")
    db.session.commit()


def _cancel(job: Job, actor: str, note: str) -> None:
    cancelled = _move(job, UNFINISHED, JobState.CANCELLED, halt=None, note=note)
    if cancelled:
        _audit(actor, "job.cancel", job, note)
    db.session.commit()
    if cancelled and job.total <= BATCH:  # A larger one is left to a runner.
        queue.release(job)


def _current_chain(target: Delivery) -> Chain:
    chain = dead_letters.containing(target)
    if chain is None:
        raise NotFound("That delivery is not a dead letter.")
    if chain.head_id not in (None, target.id):
        raise UserError(f"Not sent. {eligibility.OVERTAKEN} Look at its latest error first.")
    return chain


def _override_unknown(target: Delivery, operation_id: int, actor: str) -> None:
    call = db.session.get(Operation, operation_id)
    members = {member.provider_id for member in deliveries.in_chain_with(target)}
    ours = call is not None and call.connection_id == target.connection_id and call.target in members
    with chains.changing(target):
        if not (call and ours and call.state is State.UNKNOWN and ledger.override(call, actor)):
            raise UserError("Not sent. That redelivery has been settled, or decided on, since you looked.")
    db.session.expire_all()


def _job_that_held(chain: Chain, operation_id: int) -> Job:
    last = queries.last_tries([chain]).get(chain.head_id)
    if not (last and last.held and last.call.id == operation_id):
        raise Stale("Not sent. Someone has tried to redeliver it since you looked.")
    return last.job


def _override_list(job: Job, actor: str, subject: str) -> None:
    job.overridden_by = actor
    detail = (
        f"Accepted that {subject}, held back by job {job.held_in}, may be processed twice."
        " The provider’s list could be hiding an earlier redelivery."
    )
    _audit(actor, "job.override", job, detail)


def _lock_as_seen(job: Job, seen: Seen) -> None:
    lock(Job, job.id)
    seen.require(f"Job {job.id}", state=job.state, resumes=job.resumes)


def _rearm(job: Job, cleared: bool) -> None:
    """What was out when the job paused has been answered for, and does not pause it again."""
    changed_rows(sa.update(Item).filter_by(job_id=job.id, stage=Stage.WATCHED).values(stage=Stage.CLOSED))
    for job_endpoint in job.job_endpoints:
        job_endpoint.cleared, job_endpoint.recent = cleared, ""


def _pace(per_second: float) -> float:
    if not SLOWEST <= per_second <= FASTEST:
        raise BadInput(f"The pace must be between {SLOWEST} and {FASTEST:,} a second.")
    return per_second


def _move(job: Job, before: Collection[JobState], state: JobState, **values: Any) -> bool:
    moved = changed_rows(
        sa.update(Job)
        .where(Job.id == job.id, Job.state.in_(before))
        .values(state=state, awaiting_list=False, **values)
    )
    db.session.expire(job)
    return moved == 1


def _expect(job: Job, state: JobState) -> None:
    if job.state is not state:
        raise UserError(f"Job {job.id} is {job.state}.")


def _audit(actor: str, action: str, job: Job, detail: str = "") -> None:
    audit.record(actor, action, f"job {job.id}", detail=detail, connection_id=job.connection_id)
