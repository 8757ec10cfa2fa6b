"""Closes dead letters with a reason, and undoes that. Nothing here reaches the provider."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.errors import Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import chains, dismissals
from dashboard.mirror.deliveries.models import Chain, ChainState, Dismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import messages, obstacles, outcomes, queries, transitions, unconfirmed
from dashboard.operations.recovery.models import Item, Job, JobState, Purpose, Stage
from dashboard.operations.recovery.outcomes import ItemOutcome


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


@transaction()
def dismiss_all(job: Job, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    """Dismiss the chains of a preview that are still as they were. A double click does it once."""
    _lock(job)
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
    job.state, job.actor, job.started_at, job.finished_at = JobState.DONE, actor, dismissal.at, dismissal.at
    unchanged = [_chosen(job), Chain.state == job.takes, *unconfirmed.not_called_since(job)]
    count = chains.move_all(unchanged, ChainState.DISMISSED, dismissal_id=dismissal.id)
    items = sa.update(Item).filter_by(job_id=job.id)
    dismissed = sa.exists().where(Chain.head_id == Item.target_id, Chain.dismissal_id == dismissal.id)
    changed_rows(items.where(dismissed).values(stage=Stage.CLOSED))
    changed_rows(
        items.filter_by(stage=Stage.CHOSEN).values(stage=Stage.SKIPPED, note=messages.changed_after_preview())
    )
    transitions.record(job, actor, "dead_letter.dismiss", messages.dismissed_in_bulk(count, dismissal.reason))


@transaction()
def undo_all(job: Job, actor: str, seen: Seen = UNSEEN) -> None:
    """Reopen the chains that are still dismissed by this job."""
    _lock(job)
    seen.require(
        _("Job %(job)s", job=job.id),
        state=job.state,
        dismissed=outcomes.progress(job).counts[ItemOutcome.DISMISSED],
    )
    if job.state is not JobState.DONE:
        return
    its, dismissed = Chain.dismissal_id == job.dismissal_id, Chain.state == ChainState.DISMISSED
    reopened = sa.exists().where(Chain.head_id == Item.target_id, its, dismissed)
    changed_rows(sa.update(Item).where(Item.job_id == job.id, reopened).values(stage=Stage.UNDONE))
    # Those that may be in doubt, from before or by a redelivery made elsewhere since, are worked out one by one.
    roots = sa.select(Chain.endpoint_id, Chain.provider_id).where(_chosen(job), its)
    in_doubt = db.session.execute(
        roots if job.decides_unconfirmed else roots.where(Chain.redeliveries > 0)
    ).all()
    count = chains.move_all([_chosen(job), its, dismissed], ChainState.OPEN)
    changed_rows(sa.update(Chain).where(_chosen(job), its).values(dismissal_id=None))
    for job_endpoint in job.job_endpoints:
        chains.refresh(
            job_endpoint.endpoint,
            [root_id for key, root_id in in_doubt if key == job_endpoint.endpoint_id],
        )
    job.state, job.note = JobState.CANCELLED, messages.undone_by(actor)
    transitions.record(job, actor, "dead_letter.undo_dismiss", messages.dead_letters(count))


def _chosen(job: Job) -> sa.ColumnElement[bool]:
    return Chain.head_id.in_(sa.select(Item.target_id).filter_by(job_id=job.id))


def _lock(job: Job) -> None:
    if job.purpose is not Purpose.DISMISS:
        raise UserError(_("That job is not a dismissal."))
    for endpoint_id in [job_endpoint.endpoint_id for job_endpoint in job.job_endpoints]:
        lock(Endpoint, endpoint_id)


def _dismissal(reason: str, actor: str) -> Dismissal:
    reason = dismissals.read_reason(reason)
    db.session.add(dismissal := Dismissal(actor=actor, reason=reason, at=clock.now()))
    db.session.flush()
    return dismissal
