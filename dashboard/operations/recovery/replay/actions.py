"""Starts and resumes a replay, and looks after its secret. Pausing and cancelling are as for any job."""

from datetime import timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.encryption import is_lost, seal
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import actions, eligibility, intents, previews, queries, transitions
from dashboard.operations.recovery.models import (
    DEFAULT_PACE,
    Item,
    Job,
    JobState,
    PauseReason,
    Purpose,
    Stage,
)
from dashboard.operations.recovery.previews import NewOmission
from dashboard.operations.recovery.replay import planning
from dashboard.operations.recovery.replayer import messages, sender

SECRET_LIFETIME = timedelta(days=1)
LONGEST_SECRET = 1000


def start(
    job: Job,
    actor: str,
    secret: str,
    per_second: float = DEFAULT_PACE,
    *,
    include_uncertain: bool = False,
    seen: Seen = UNSEEN,
) -> None:
    """Start a preview. The same person asking for the same thing twice starts it once."""
    if job.target is None:
        raise UserError(_("Choose the endpoint to replay to first."))
    planning.require_finished(job)
    source, target = job.route
    require_reachable(target)
    sealed = seal(read_secret(secret))
    doubts = queries.doubts(job)  # Before the lock, since it reads every uncertain event.
    with transaction():
        lock(Job, job.id)
        if job.state is not JobState.PREVIEW:
            actions.require_same_start(job, actor, per_second)
            return
        planning.require_finished(job)  # It may have been discarded meanwhile.
        seen.require(_("The preview"), total=job.total)
        uncertain = _decide_uncertain(job, doubts, include_uncertain)
        actions.set_running(job, actor, per_second, secret=sealed, secret_given_at=clock.now(), note=None)
        started = messages.started(job.total, source.label, target.label, per_second, job.scope)
        transitions.record(job, actor, "job.start", started)
        if uncertain:
            job.uncertain_by = actor
            transitions.record(job, actor, "job.accept_uncertain", messages.uncertain_accepted(uncertain))
    intents.settle_undecided(job)
    intents.record_batch(job)  # So that the next page shows the chains as queued.


@transaction()
def resume(job: Job, actor: str, secret: str = "", *, regardless: bool = False, seen: Seen = UNSEEN) -> None:
    """Let a paused replay go on. Another secret takes the place of the first, and gets a canary of its own."""
    lock(Job, job.id)
    if not job.is_replay:
        raise BadInput(_("Job %(job)s is not a replay.", job=job.id))
    if secret.strip():
        if job.state is not JobState.PAUSED:
            raise UserError(actions.describe_state(job))
        job.secret, job.secret_given_at = seal(read_secret(secret)), clock.now()
        actions.go_on(job, actor, seen=seen, afresh=messages.new_secret())
    elif job.state is JobState.PAUSED and job.secret is None:
        raise BadInput(_("Hookwatch no longer has the signing secret. Give it again to continue."))
    else:
        actions.go_on(job, actor, regardless=regardless, seen=seen)


def require_reachable(target: Endpoint) -> None:
    """Raises unless Hookwatch may post to it."""
    eligibility.require_sendable(Purpose.REPLAY, target.connection)
    if obstacle := eligibility.endpoint_obstacle(Purpose.REPLAY, target):
        raise UserError(obstacle)
    sender.locate(target)


def read_secret(text: str) -> str:
    """A secret as it is pasted or piped, with space around it."""
    secret = text.strip()
    if not secret:
        raise BadInput(_("The destination’s signing secret is missing. Nothing was sent."))
    if len(secret) > LONGEST_SECRET or not secret.isprintable():
        raise BadInput(_("That is not a signing secret: it must be one short line. Nothing was sent."))
    return secret


def wipe_expired_secrets() -> None:
    """A secret that was given at a future time is not trusted to be young."""
    young = Job.secret_given_at.between(clock.now() - SECRET_LIFETIME, clock.horizon())
    with transaction():
        for job in db.session.scalars(sa.select(Job).where(Job.secret.is_not(None), ~young)).all():
            _wipe(job)


def forget_lost_secrets() -> None:
    """Wipe those that the current key cannot decrypt, in the caller's transaction."""
    for job in db.session.scalars(sa.select(Job).where(Job.secret.is_not(None))).all():
        if is_lost(job.secret):
            _wipe(job)


def _wipe(job: Job) -> None:
    if changed_rows(sa.update(Job).filter_by(id=job.id, secret=job.secret).values(secret=None)):
        transitions.halt(job, PauseReason.SECRET, messages.secret_wiped())


def _decide_uncertain(job: Job, doubts: dict[Message, int], include: bool) -> int:
    """Count the uncertain events in, or list them as left out. Says how many were added."""
    count = db.session.scalar(
        sa.select(sa.func.count(Item.id)).filter_by(job_id=job.id, stage=Stage.UNDECIDED)
    )
    if count != sum(doubts.values()):  # Someone has just left the time-outs out.
        doubts = queries.doubts(job)
    added = sum(doubts.values()) if include else 0
    if not job.total + added:
        why = _("Every event is uncertain. %(why)s", why=next(iter(doubts))) if doubts else None
        raise UserError(_("Nothing can be replayed. %(why)s", why=why or queries.first_omission(job)))
    if not include:
        previews.omit(job, [NewOmission(messages.events(size), why, size) for why, size in doubts.items()])
    job.total += added
    db.session.flush()
    return added
