"""Takes out of a preview what timed out, since the receiver may have done that work, and lists each one."""

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core.database import BATCH, among, changed_rows, db, lock
from dashboard.core.errors import Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import verbatim
from dashboard.core.transactions import batch_transaction
from dashboard.operations.recovery import messages, packing, previews
from dashboard.operations.recovery.models import Item, Job, JobEndpoint, JobState, Omission, Purpose, Stage
from dashboard.operations.recovery.previews import NewOmission
from dashboard.operations.recovery.replay import planning


def leave_out(job: Job) -> None:
    """They stay as they are in the queue. The preview's total changes, so an older page of it cannot start it."""
    if job.purpose is Purpose.DISMISS:
        raise UserError(_("That preview is for a dismissal."))
    planning.require_finished(job)
    packing.unpack_all(job)
    after = 0
    while after := _leave_out_batch(job, after):
        pass


def count_left_out(job: Job) -> int:
    its = sa.select(sa.func.count(Omission.id)).filter_by(job_id=job.id, reason=messages.timed_out())
    return db.session.scalar(its) or 0


@batch_transaction()
def _leave_out_batch(job: Job, after: int) -> int:
    """Returns the key of the last item that it took, or 0 once none is left."""
    lock(Job, job.id)
    if job.state is not JobState.PREVIEW:
        raise Stale(
            _("%(actor)s has already started this job. Your request changed nothing.", actor=job.actor)
        )
    timed_out = sa.select(Item).where(Item.job_id == job.id, Item.timed_out, Item.id > after)
    items = db.session.scalars(
        timed_out.options(joinedload(Item.target)).order_by(Item.id).limit(BATCH)
    ).all()
    if not items:
        if not job.is_replay:
            in_use = sa.exists().where(Item.job_id == job.id, Item.endpoint_id == JobEndpoint.endpoint_id)
            changed_rows(sa.delete(JobEndpoint).where(JobEndpoint.job_id == job.id, ~in_use))
        return 0
    ids = [each.event_key or each.target.chain_id for each in items]
    previews.omit(job, [NewOmission(verbatim(each), messages.timed_out()) for each in ids])
    job.total -= sum(each.stage is Stage.CHOSEN for each in items)
    changed_rows(sa.delete(Item).where(among(Item.id, items)))
    return items[-1].id
