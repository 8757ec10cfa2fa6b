"""Starts and steers the jobs that send. `runner` does the sending."""

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, changed_rows, db, lock
from dashboard.core.errors import BadInput, NotFound, Stale, UserError
from dashboard.core.i18n import _, number
from dashboard.core.messages import Message, verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Operation, State
from dashboard.mirror.deliveries import chains, dead_letters
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import (
    dismissing,
    eligibility,
    intents,
    messages,
    previews,
    queries,
    transitions,
)
from dashboard.operations.recovery.models import (
    DEFAULT_PACE,
    Item,
    Job,
    JobState,
    PauseReason,
    Purpose,
    Stage,
)

SLOWEST, FASTEST = 0.01, 1000

GUARDS = {
    PauseReason.CANARY: messages.resumed_without_canary(),
    PauseReason.BRAKE: messages.resumed_without_brake(),
    PauseReason.NO_OUTCOME: messages.resumed_without_outcomes(),
}
"""The pauses that a person may overrule, with what the audit log then says."""


@transaction()
def redeliver(target: Delivery, actor: str, *, overriding: int | None = None, held: int | None = None) -> Job:
    """Start a job of one. It names the dead letter that the operator saw, so a stale page sends nothing.

    `overriding` is the unknown call whose risk the operator has accepted, and `held` the call that was held back.
    """
    eligibility.require_sendable(Purpose.REDELIVER, target.endpoint.connection)
    lock(Endpoint, target.endpoint_id)
    if overriding is not None:
        _override_unknown(target, overriding, actor)
    chain = _current_chain(target)
    if reason := eligibility.why_not_redeliver(chain):
        raise UserError(_("Not sent. %(why)s", why=reason))
    job = previews.add_job_of_one(chain, actor)
    if held is not None:
        job.held_in = _job_that_held(chain, held).id
        _override_list(job, job.held_in, actor, verbatim(chain.provider_id))
    job.state, job.started_at = JobState.RUNNING, clock.now()
    intents.record(job, chain.endpoint_id, Item.job_id == job.id)
    return job


def start(
    job: Job,
    actor: str,
    per_second: float = DEFAULT_PACE,
    *,
    accept_duplicates: bool = False,
    seen: Seen = UNSEEN,
) -> None:
    """Start a preview. The same person asking for the same thing twice starts it once.

    `accept_duplicates` sends what an earlier job held back, whatever the provider's list lacks. A decision to send
    unconfirmed dead letters again needs it too.
    """
    with transaction():
        lock(Job, job.id)
        _require_startable(job, accept_duplicates, seen)
        if not set_running(job, actor, per_second):
            require_same_start(job, actor, per_second)
            return
        transitions.record(job, actor, "job.start", messages.started(job.total, per_second, job.scope))
        if accept_duplicates and job.held_in:
            _override_list(job, job.held_in, actor, messages.dead_letters(job.total))
        if job.decides_unconfirmed:
            job.uncertain_by = actor
    intents.record_batch(job)  # So that the next page shows the chains as queued.


def set_running(job: Job, actor: str, per_second: float, **values: object) -> bool:
    """In the caller's transaction. False if the preview has been started already."""
    values |= {"per_second": _pace(per_second), "actor": actor, "started_at": clock.now()}
    return transitions.move(job, [JobState.PREVIEW], JobState.RUNNING, **values)


def pause(job: Job, actor: str, seen: Seen = UNSEEN) -> None:
    note = messages.paused_by(actor)
    with transaction():
        _lock_as_seen(job, seen)
        if transitions.move(job, [JobState.RUNNING], JobState.PAUSED, halt=PauseReason.OPERATOR, note=note):
            transitions.record(job, actor, "job.pause")
        _expect(job, JobState.PAUSED)


def pause_all_after_restore() -> None:
    dismissing.stop_all_after_restore()
    with transaction():
        running = db.session.scalars(sa.select(Job).filter_by(state=JobState.RUNNING)).all()
        for job in running:
            transitions.halt(job, PauseReason.RESTORED, messages.restored())
    for job in running:
        if job.state is JobState.CANCELLED:
            intents.release(job)


@transaction()
def resume(job: Job, actor: str, *, regardless: bool = False, seen: Seen = UNSEEN) -> None:
    """Let a paused job go on. If it paused itself, a new canary goes first."""
    go_on(job, actor, regardless=regardless, seen=seen)


def go_on(
    job: Job, actor: str, *, regardless: bool = False, seen: Seen, afresh: Message | None = None
) -> None:
    """Resume a job in the caller's transaction. `afresh` says what has changed that calls for a new canary.

    `regardless` drops the guard that paused the job: the canary, or else the brake too.
    An override of the provider's list ends here: more may have been sent meanwhile, above all before a restore.
    """
    eligibility.require_sendable(job.purpose, job.connection)
    _lock_as_seen(job, seen)
    why = job.halt
    values = {"halt": None, "note": None, "overridden_by": None, "resumes": Job.resumes + 1}
    if transitions.move(job, [JobState.PAUSED], JobState.RUNNING, **values):
        if afresh or why in (PauseReason.PROVIDER, PauseReason.RECEIVER):
            _rearm(job, cleared=False)
        elif why in GUARDS:
            _rearm(job, cleared=regardless)
            job.braking = job.braking and not (regardless and why is PauseReason.BRAKE)
        transitions.record(job, actor, "job.resume", GUARDS.get(why) if why and regardless else afresh)
    _expect(job, JobState.RUNNING)


def cancel(job: Job, actor: str, note: Message | None = None, *, seen: Seen = UNSEEN) -> None:
    """End a job. What was sent stays sent, and the rest are open again."""
    with transaction():
        _lock_as_seen(job, seen)
        cancelled = transitions.cancel(job, actor, note or messages.cancelled_by(actor))
        _expect(job, JobState.CANCELLED)
    if cancelled and job.total <= BATCH:  # A larger one is left to a runner.
        intents.release(job)


def describe_state(job: Job) -> str:
    names = {"job": job.id, "connection": job.connection.name}
    return {
        JobState.PREVIEW: _("Job %(job)s on %(connection)s has not been started.", **names),
        JobState.RUNNING: _("Job %(job)s on %(connection)s is running.", **names),
        JobState.PAUSED: _("Job %(job)s on %(connection)s is paused.", **names),
        JobState.DONE: _("Job %(job)s on %(connection)s is done.", **names),
        JobState.CANCELLED: _("Job %(job)s on %(connection)s is cancelled.", **names),
    }[job.state]


def _require_startable(job: Job, accept_duplicates: bool, seen: Seen) -> None:
    eligibility.require_sendable(job.purpose, job.connection)
    if job.purpose is Purpose.DISMISS:
        raise UserError(_("That preview is for a dismissal."))
    if job.is_replay:
        raise UserError(_("That preview is for a replay."))
    if accept_duplicates and job.held_in is None and not job.decides_unconfirmed:
        raise BadInput(
            _(
                "Duplicates can be accepted only for the dead letters that a job has held back, or unconfirmed ones."
            )
        )
    if not job.total:
        raise UserError(_("Nothing can be redelivered. %(why)s", why=queries.first_omission(job)))
    if job.decides_unconfirmed and not accept_duplicates:
        raise UserError(
            _(
                "Nothing was sent. What is unconfirmed is sent again only if you accept that it may be processed twice."
            )
        )
    seen.require(_("The preview"), total=job.total)


def require_same_start(job: Job, actor: str, per_second: float) -> None:
    if (job.actor, job.per_second) != (actor, per_second):
        raise Stale(
            _(
                "%(actor)s has already started this job, at %(pace)s a second. Your request changed nothing.",
                actor=job.actor,
                pace=number(job.per_second),
            )
        )


def _current_chain(target: Delivery) -> Chain:
    chain = dead_letters.containing(target)
    if chain is None:
        raise NotFound(_("That delivery is not a dead letter."))
    if chain.head_id not in (None, target.id):
        raise UserError(
            _("Not sent. It was redelivered meanwhile, and failed again. Look at its latest error first.")
        )
    return chain


def _override_unknown(target: Delivery, operation_id: int, actor: str) -> None:
    call = db.session.get(Operation, operation_id)
    members = {member.provider_id for member in deliveries.in_chain_with(target)}
    ours = call is not None and call.connection_id == target.connection_id and call.target in members
    with chains.changing(target):
        if not (call and ours and call.state is State.UNKNOWN and ledger.override(call, actor)):
            raise UserError(
                _(
                    "Not sent. That redelivery was resolved, or someone decided on it, after you loaded the page."
                )
            )
    db.session.expire_all()


def _job_that_held(chain: Chain, operation_id: int) -> Job:
    last = queries.last_tries([chain]).get(chain.head_id)
    if not (last and last.held and last.call.id == operation_id):
        raise Stale(_("Not sent. Someone has tried to redeliver it since you loaded the page."))
    return last.job


def _override_list(job: Job, held_in: int, actor: str, subject: Message) -> None:
    job.overridden_by = actor
    transitions.record(job, actor, "job.override", messages.duplicates_accepted(subject, held_in))


def _lock_as_seen(job: Job, seen: Seen) -> None:
    lock(Job, job.id)
    seen.require(_("Job %(job)s", job=job.id), state=job.state, resumes=job.resumes)


def _rearm(job: Job, cleared: bool) -> None:
    """Reset the canaries and brakes, so that what was out when the job paused does not pause it again."""
    changed_rows(sa.update(Item).filter_by(job_id=job.id, stage=Stage.WATCHED).values(stage=Stage.CLOSED))
    for job_endpoint in job.job_endpoints:
        job_endpoint.cleared, job_endpoint.recent = cleared, ""


def _pace(per_second: float) -> float:
    if not SLOWEST <= per_second <= FASTEST:
        limits = {"slowest": number(SLOWEST), "fastest": number(FASTEST)}
        raise BadInput(_("The pace must be between %(slowest)s and %(fastest)s a second.", **limits))
    return per_second


def _expect(job: Job, state: JobState) -> None:
    if job.state is not state:
        raise UserError(describe_state(job))
