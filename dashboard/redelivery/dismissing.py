"""Closes dead letters with a reason, and undoes that. Nothing here reaches the provider."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.errors import BadInput, Refusal
from dashboard.core.text import one_line, plural
from dashboard.deliveries import chains
from dashboard.deliveries.models import Chain, ChainState, Dismissal
from dashboard.endpoints.models import Endpoint
from dashboard.redelivery import eligibility, queries
from dashboard.redelivery.models import Item, Job, JobState, Purpose, Stage

MAX_REASON = 500


def dismiss(chain: Chain, reason: str, actor: str) -> None:
    lock(Endpoint, chain.endpoint_id)
    if chain.state not in (ChainState.OPEN, ChainState.UNCONFIRMED):
        raise Refusal(f"Not dismissed. {eligibility.BY_STATE[chain.state]}")
    chain.dismissal = dismissal = _dismissal(reason, actor)
    chains.refresh(chain.endpoint, [chain.provider_id])
    audit.record(
        actor,
        "dead_letter.dismiss",
        chain.provider_id,
        detail=dismissal.reason,
        connection_id=chain.connection_id,
    )
    db.session.commit()


def undo(chain: Chain, actor: str) -> None:
    lock(Endpoint, chain.endpoint_id)
    if chain.dismissal:
        chain.dismissal = None
        chains.refresh(chain.endpoint, [chain.provider_id])
        audit.record(actor, "dead_letter.undo_dismiss", chain.provider_id, connection_id=chain.connection_id)
    db.session.commit()


def dismiss_all(job: Job, reason: str, actor: str) -> None:
    """Dismiss the chains of a preview that are still as they were."""
    _lock(job)
    if job.state is not JobState.PREVIEW:
        return
    if not job.total:
        raise Refusal(f"Nothing can be dismissed. {queries.first_omission(job)}")
    job.dismissal = dismissal = _dismissal(reason, actor)
    job.state, job.actor, job.started_at, job.finished_at = JobState.DONE, actor, dismissal.at, dismissal.at
    still_open = [_chosen(job), Chain.state == ChainState.OPEN]
    count = chains.move_all(still_open, ChainState.DISMISSED, dismissal_id=dismissal.id)
    items = sa.update(Item).filter_by(job_id=job.id)
    dismissed = sa.exists().where(Chain.head_id == Item.target_id, Chain.dismissal_id == dismissal.id)
    changed_rows(items.where(dismissed).values(stage=Stage.CLOSED))
    changed_rows(
        items.filter_by(stage=Stage.CHOSEN).values(stage=Stage.SKIPPED, note="It changed after the preview.")
    )
    detail = f"{plural(count, 'dead letter')}: {dismissal.reason}"
    audit.record(
        actor, "dead_letter.dismiss", f"job {job.id}", detail=detail, connection_id=job.connection_id
    )
    db.session.commit()


def undo_all(job: Job, actor: str) -> None:
    _lock(job)
    if job.state is not JobState.DONE:
        return
    its = [_chosen(job), Chain.dismissal_id == job.dismissal_id]
    count = chains.move_all([*its, Chain.state == ChainState.DISMISSED], ChainState.OPEN)
    changed_rows(sa.update(Chain).where(*its).values(dismissal_id=None))
    job.state, job.note = JobState.CANCELLED, f"Undone by {actor}."
    detail = plural(count, "dead letter")
    audit.record(
        actor, "dead_letter.undo_dismiss", f"job {job.id}", detail=detail, connection_id=job.connection_id
    )
    db.session.commit()


def _chosen(job: Job) -> sa.ColumnElement[bool]:
    return Chain.head_id.in_(sa.select(Item.target_id).filter_by(job_id=job.id))


def _lock(job: Job) -> None:
    if job.purpose is not Purpose.DISMISS:
        raise Refusal("That job is a redelivery.")
    for endpoint_id in [lane.endpoint_id for lane in job.lanes]:
        lock(Endpoint, endpoint_id)


def _dismissal(reason: str, actor: str) -> Dismissal:
    reason = one_line(reason)
    if not 0 < len(reason) <= MAX_REASON:
        raise BadInput(f"Give a reason, of at most {MAX_REASON} characters.")
    db.session.add(dismissal := Dismissal(actor=actor, reason=reason, at=clock.now()))
    db.session.flush()
    return dismissal
