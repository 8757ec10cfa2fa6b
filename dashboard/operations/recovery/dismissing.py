"""Closes dead letters with a reason, and undoes that. Nothing here reaches the provider."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock, unindexed
from dashboard.core.errors import Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.leases import Lease, try_lease, wait_for_lease
from dashboard.core.messages import verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import batch_transaction, transaction
from dashboard.mirror.deliveries import chains, dismissals
from dashboard.mirror.deliveries.models import Chain, ChainState, Dismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import (
    items,
    messages,
    obstacles,
    outcomes,
    packing,
    queries,
    transitions,
    unconfirmed,
)
from dashboard.operations.recovery.models import (
    BEING_CARRIED_OUT,
    Item,
    Job,
    JobState,
    Purpose,
    Stage,
    lease_name,
)
from dashboard.operations.recovery.outcomes import ItemOutcome

BATCH = 2000
BATCHES_AT_ONCE = 5


@transaction()
def dismiss(chain: Chain, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    lock(Endpoint, chain.endpoint_id)
    if chain.state not in (ChainState.OPEN, ChainState.UNCONFIRMED):
        raise UserError(_("Not dismissed. %(why)s", why=obstacles.BY_STATE[chain.state]))
    last = queries.last_tries([chain]).get(chain.head_id)
    seen.require(_("This dead letter"), state=chain.state, latest=chain.latest_id, call=last and last.call.id)
    chain.dismissal = dismissal = _dismissal(reason, actor)
    chains.refresh(chain.endpoint, [chain.provider_id])
    audit.record(
        actor,
        "dead_letter.dismiss",
        chain.public_id,
        detail=verbatim(dismissal.reason),
        connection_id=chain.connection_id,
    )


@transaction()
def undo(chain: Chain, actor: str, seen: Seen = UNSEEN) -> None:
    lock(Endpoint, chain.endpoint_id)
    seen.require(_("This dead letter’s dismissal"), state=chain.state, dismissal=chain.dismissal_id)
    if chain.dismissal:
        in_bulk = sa.select(Job.id).filter_by(dismissal_id=chain.dismissal_id)
        item = sa.update(Item).where(Item.job_id.in_(in_bulk), Item.target_id == chain.head_id)
        changed_rows(item.values(stage=Stage.UNDONE))
        chain.dismissal = None
        chains.refresh(chain.endpoint, [chain.provider_id])
        audit.record(actor, "dead_letter.undo_dismiss", chain.public_id, connection_id=chain.connection_id)


def dismiss_all(job: Job, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    """Dismiss the chains of a preview that are still as they were. A double click does it once."""
    packing.unpack_all(job)
    _decide_to_dismiss(job, reason, actor, seen)
    _begin(job)


def undo_all(job: Job, actor: str, seen: Seen = UNSEEN) -> None:
    """Reopen the chains that are still dismissed by this job."""
    _require_dismissal(job)
    finished_at, count = job.finished_at, outcomes.progress(job).counts[ItemOutcome.DISMISSED]
    with transaction():
        lock(Job, job.id)
        seen.require(_("Job %(job)s", job=job.id), state=job.state, dismissed=count)
        if job.state is not JobState.DONE:
            return
        if finished_at is None:
            raise UserError(_("Job %(job)s is still dismissing. Undo it when it has finished.", job=job.id))
        job.state, job.note, job.finished_at = JobState.CANCELLED, messages.undone_by(actor), None
        transitions.record(job, actor, "dead_letter.undo_dismiss", messages.dead_letters(count))
    _begin(job)


def finish(job: Job) -> None:
    """For a script, whose answer must say what was done."""
    if job.is_being_carried_out:
        with wait_for_lease(lease_name(job.id)) as lease:
            go_on(job, lease)


def go_on(job: Job, lease: Lease, most_batches: int | None = None) -> None:
    """Carry out a dismissal or its undoing. It goes a batch at a time, and can be taken up after a crash."""
    if not job.is_being_carried_out:
        return
    undoing = job.state is JobState.CANCELLED
    for done, batch in enumerate(items.batches_at(job, Stage.CLOSED if undoing else Stage.CHOSEN, BATCH)):
        if done == most_batches:
            return
        lease.keep()
        endpoint_ids = db.session.scalars(sa.select(Item.endpoint_id).where(batch).distinct()).all()
        with batch_transaction():
            for endpoint_id in sorted(endpoint_ids):
                lock(Endpoint, endpoint_id)
            (_reopen if undoing else _close)(job, batch)
    with transaction():
        lease.fence()
        job.finished_at = clock.now()
        if job.dismissal and not undoing:
            detail = messages.dismissed_in_bulk(outcomes.count_dismissed([job])[job.id], job.dismissal.reason)
            transitions.record(job, job.actor, "dead_letter.dismiss", detail)


@transaction()
def stop_all_after_restore() -> None:
    """A backup may hold half of a dismissal that has been undone since, so the other half stays open."""
    unfinished = sa.select(Job.id).where(BEING_CARRIED_OUT)
    _pass_over(Item.job_id.in_(unfinished) & (Item.stage == Stage.CHOSEN))


@transaction()
def _decide_to_dismiss(job: Job, reason: str, actor: str, seen: Seen) -> None:
    _require_dismissal(job)
    lock(Job, job.id)
    if earlier := job.dismissal:
        if job.state is JobState.DONE and (earlier.actor, earlier.reason) == (actor, one_line(reason)):
            return
        raise Stale(
            _(
                "%(actor)s has already used this preview, with the reason “%(reason)s”."
                " Your request changed nothing.",
                actor=earlier.actor,
                reason=earlier.reason,
            )
        )
    if not job.total:
        raise UserError(_("Nothing can be dismissed. %(why)s", why=queries.first_omission(job)))
    seen.require(_("The preview"), total=job.total)
    job.dismissal = dismissal = _dismissal(reason, actor)
    job.state, job.actor, job.started_at = JobState.DONE, actor, dismissal.at


def _begin(job: Job) -> None:
    """The worker finishes a large one, so no page waits for it."""
    with try_lease(lease_name(job.id)) as lease:
        if lease:
            go_on(job, lease, BATCHES_AT_ONCE)


def _close(job: Job, batch: sa.ColumnElement[bool]) -> None:
    unchanged = [_chains_of(batch), unindexed(Chain.state) == job.takes, *unconfirmed.not_called_since(job)]
    chains.move_all(unchanged, ChainState.DISMISSED, dismissal_id=job.dismissal_id)
    dismissed = sa.exists().where(Chain.head_id == Item.target_id, Chain.dismissal_id == job.dismissal_id)
    changed_rows(sa.update(Item).where(batch, dismissed).values(stage=Stage.CLOSED))
    _pass_over(batch)


def _pass_over(chosen: sa.ColumnElement[bool]) -> None:
    changed_rows(
        sa.update(Item).where(chosen).values(stage=Stage.SKIPPED, note=messages.changed_after_preview())
    )


def _reopen(job: Job, batch: sa.ColumnElement[bool]) -> None:
    its, dismissed = Chain.dismissal_id == job.dismissal_id, unindexed(Chain.state) == ChainState.DISMISSED
    # Those that may be in doubt, from before or by a redelivery made elsewhere since, are worked out one by one.
    roots = sa.select(Chain.endpoint_id, Chain.provider_id).where(_chains_of(batch), its)
    in_doubt = db.session.execute(
        roots if job.decides_unconfirmed else roots.where(Chain.redeliveries > 0)
    ).all()
    still = sa.exists().where(Chain.head_id == Item.target_id, its, dismissed)
    changed_rows(sa.update(Chain).where(_chains_of(batch), its, ~dismissed).values(dismissal_id=None))
    changed_rows(sa.update(Item).where(batch, ~still).values(stage=Stage.LAPSED))
    chains.move_all([_chains_of(batch), its], ChainState.OPEN, dismissal_id=None)
    changed_rows(sa.update(Item).where(batch).values(stage=Stage.UNDONE))
    for endpoint_id in {key for key, _root_id in in_doubt}:
        endpoint = db.session.get_one(Endpoint, endpoint_id)
        chains.refresh(endpoint, [root_id for key, root_id in in_doubt if key == endpoint_id])


def _chains_of(batch: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return Chain.head_id.in_(sa.select(Item.target_id).where(batch))


def _require_dismissal(job: Job) -> None:
    if job.purpose is not Purpose.DISMISS:
        raise UserError(_("That job is not a dismissal."))


def _dismissal(reason: str, actor: str) -> Dismissal:
    reason = dismissals.read_reason(reason)
    db.session.add(dismissal := Dismissal(actor=actor, reason=reason, at=clock.now()))
    db.session.flush()
    return dismissal
