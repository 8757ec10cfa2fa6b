"""Records the intents of a replay: one call for each event and target, with its dead letters reserved first."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from dashboard.core.database import db, table
from dashboard.core.messages import Message
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.replays import coverage
from dashboard.mirror.replays.models import Replay
from dashboard.mirror.replays.nearby import EventRef
from dashboard.operations.recovery.models import Item, Job, Stage
from dashboard.operations.recovery.replayer import messages, verdicts


def ref_of(item: Item) -> EventRef:
    return EventRef(item.event_key, item.event_type, item.occurred_at)


def record(job: Job, items: Sequence[Item]) -> None:
    reasons = objections(job, items)
    free = {_dedupe_key(job, item): item for item in items if not reasons[item]}
    _override_unconfirmed(job, {key: item for key, item in free.items() if item.doubt})
    targets = {key: item.event_key for key, item in free.items()}
    recorded = ledger.intend(job.connection_id, Kind.REPLAY, targets, job.actor, job.id)
    queued = {free[key]: call_id for key, call_id in recorded.items()}
    for item in items:
        if item in queued:
            item.stage, item.operation_id = Stage.QUEUED, queued[item]
        else:
            item.stage, item.note = Stage.SKIPPED, reasons[item] or messages.being_replayed()
    if queued:
        db.session.execute(table(Replay).insert(), [_replay(job, item) for item in queued])
    for endpoint in set(job.route):
        coverage.refresh(endpoint, list(map(ref_of, items)))


def objections(job: Job, items: Sequence[Item], *, queued: bool = False) -> dict[Item, Message | None]:
    """Why each may not be sent. The dead letters of the others are reserved, and their coverage must follow."""
    kept = {item.event_id: ref_of(item) for item in items if item.event_id}
    found = verdicts.judge(*job.route, kept, queued=queued)
    reasons = {
        item: found[item.event_id].objection(item.doubt) if item.event_id else messages.payload_expired()
        for item in items
    }
    free = [ref_of(item) for item in items if not reasons[item]]
    taken = {event for endpoint in set(job.route) for event in coverage.reserve(endpoint, free)}
    return reasons | {item: messages.may_still_arrive() for item in items if ref_of(item) in taken}


def _dedupe_key(job: Job, item: Item) -> str:
    """Not the id that it is sent under, which a late row can change."""
    return f"{item.event_key} to {job.route[1].provider_id}"


def _override_unconfirmed(job: Job, accepted: Mapping[str, Item]) -> None:
    """Each goes under the same id as before, so a receiver that did get it drops it."""
    unconfirmed = (
        sa.select(Operation, Replay.sent_as)
        .join(Replay)
        .where(Operation.dedupe_key.in_(accepted), Operation.is_active, Operation.state == State.UNKNOWN)
        .where(Operation.connection_id == job.connection_id)
    )
    # Its preview did not show a call that ended later.
    shown = (
        db.session.execute(unconfirmed.where(Operation.finished_at <= job.created_at)).all()
        if accepted
        else []
    )
    for call, sent_as in shown:
        accepted[call.dedupe_key].sent_as = sent_as
    ledger.override_all([call for call, _sent_as in shown], job.actor, job.id)


def _replay(job: Job, item: Item) -> dict[str, object]:
    of_job = {name: getattr(job, name) for name in ("connection_id", "source_id", "target_id")}
    names = ("operation_id", "event_key", "event_type", "occurred_at", "sent_as")
    return of_job | {name: getattr(item, name) for name in names}
