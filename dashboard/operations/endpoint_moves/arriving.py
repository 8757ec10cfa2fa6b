"""Closes the part of a move's backlog that the new endpoint got by itself, and undoes that. Nothing is sent."""

import sqlalchemy as sa

from dashboard.core.database import BATCH, batches, db, lock
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import arrivals
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.endpoint_moves import actions, messages, overlap
from dashboard.operations.endpoint_moves.models import EndpointMove, MoveStep
from dashboard.operations.endpoint_moves.progress import MoveProgress

TRACED_AT_ONCE = 200


def close_arrived(move: EndpointMove, actor: str, seen: Seen = UNSEEN) -> int:
    """Says how many it closed. It takes a person, since only they know that both endpoints lead to one app."""
    with transaction():
        actions.lock_as_seen(move, seen)
        progress = MoveProgress(move)
        if progress.new is None or not progress.has_passed(MoveStep.DEACTIVATE) or progress.unread:
            raise UserError(_("The backlog is not final yet, so nothing was closed."))
        old, new = progress.old, progress.new
    closed = 0
    for keys in batches(db.session.scalars(overlap.unresolved(old, new)).all(), TRACED_AT_ONCE):
        with transaction():
            actions.lock_as_seen(move, seen)
            lock(Endpoint, old.id)
            still_open = sa.select(Delivery).where(Delivery.id.in_(keys), ~arrivals.ARRIVED_ELSEWHERE)
            traced = overlap.trace(db.session.scalars(still_open).all(), new)
            if arrived := {each.delivery: each.arrived_by for each in traced if each.arrived_by}:
                arrivals.record(old, arrived, new, actor)
                actions.note(
                    move, actor, "endpoint_move.close_arrived", messages.arrived(len(arrived), new.label)
                )
            closed += len(arrived)
    return closed


def reopen_arrived(move: EndpointMove, actor: str, seen: Seen = UNSEEN) -> None:
    """For when the new endpoint turns out not to lead to the same app."""
    while _reopen_some(move, actor, seen):
        pass


@transaction()
def _reopen_some(move: EndpointMove, actor: str, seen: Seen) -> bool:
    actions.lock_as_seen(move, seen)
    lock(Endpoint, move.old_id)
    closed = db.session.scalars(arrivals.between(move.old, move.new).limit(BATCH)).all() if move.new else []
    if closed:
        arrivals.withdraw(move.old, closed)
        actions.note(move, actor, "endpoint_move.reopen_arrived", messages.reopened(len(closed)))
    return bool(closed)
