"""Works out from a replay's choices which events to send, under which ids, and what must be left out."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from dashboard.core.database import BATCH, batches, db, lock, table, upsert
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.leases import Lease, wait_for_lease
from dashboard.core.messages import Message, verbatim
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import lookup
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching import updating
from dashboard.mirror.events.matching.values import MatchStatus
from dashboard.mirror.events.models import Event, Standing
from dashboard.mirror.replays import coverage
from dashboard.mirror.replays.nearby import EventRef
from dashboard.operations.recovery import obstacles, previews
from dashboard.operations.recovery.models import Choice, Item, Job, JobEndpoint, Stage, lease_name
from dashboard.operations.recovery.previews import NewOmission
from dashboard.operations.recovery.replayer import messages, sender, verdicts
from dashboard.operations.recovery.replayer.posting import HostRefused
from dashboard.providers.values import DeliveryStatus

BATCHES_AT_ONCE = 10

_UNMATCHED = {
    MatchStatus.NOT_COVERED: messages.not_covered(),
    MatchStatus.NOT_CAPTURED: messages.not_captured(),
    MatchStatus.EXPIRED: messages.payload_expired(),
    MatchStatus.UNSETTLED: messages.unsettled(),
}
_DONE = (messages.already_replayed(), messages.already_delivered(), obstacles.BY_STATE[ChainState.RECOVERED])
"""These have arrived, so a job that leaves them out still delivers all that it was asked for."""


class _Chosen(NamedTuple):
    id: int
    provider_id: str
    public_id: str
    status: DeliveryStatus
    state: ChainState | None
    replay: ReplayState | None
    redeliveries: int | None


@dataclass
class _Wanted:
    """The events that one batch of choices asks for."""

    event_ids: set[int] = field(default_factory=set)
    unsure: set[int] = field(default_factory=set)
    """Those that are only the candidates of a delivery that is not matched."""
    omissions: list[NewOmission] = field(default_factory=list)


def begin(job: Job) -> Job:
    """Work out a preview whose choices are all stored. The worker finishes a large one, so no page waits for it."""
    if job.target is not None:
        with wait_for_lease(lease_name(job.id)) as lease:
            with transaction():
                job.planned_up_to = 0
            go_on(job, lease, most_batches=BATCHES_AT_ONCE)
    return job


def finish(job: Job) -> Job:
    """For a script, which needs the whole preview before it can go on."""
    if job.is_being_planned:
        with wait_for_lease(lease_name(job.id)) as lease:
            go_on(job, lease)
    return job


def go_on(job: Job, lease: Lease, most_batches: int | None = None) -> None:
    """It goes a batch at a time, so that a million rows hold no lock for long, and a crash loses little."""
    if job.planned_up_to is None:
        return
    updating.update(job.connection)
    earlier: set[int] = set()
    for done, choices in enumerate(_batches_left(job)):
        if done == most_batches:
            return
        wanted = _wanted(choices)
        for event_ids in batches(sorted((wanted.event_ids | wanted.unsure) - earlier)):
            lease.keep()
            _add_items(job, event_ids, wanted)
        with transaction():
            lease.fence()
            previews.omit(job, wanted.omissions)
            job.planned_up_to = choices[-1].id
        earlier = wanted.event_ids | wanted.unsure  # Choices come in order, so only neighbours share events.
    refusal = _refusal(job)
    total = db.session.scalar(sa.select(sa.func.count(Item.id)).filter_by(job_id=job.id, stage=Stage.CHOSEN))
    with transaction():
        lease.fence()
        job.total, job.note, job.planned_up_to = total or 0, refusal, None
        job.job_endpoints = [JobEndpoint(endpoint_id=job.route[1].id)]


def require_finished(job: Job) -> None:
    if job.is_being_planned:
        raise UserError(_("That preview is still being prepared. Your request changed nothing."))


def _refusal(job: Job) -> Message | None:
    try:
        sender.locate(job.route[1])
    except HostRefused as refusal:
        return refusal.message
    return None


def _batches_left(job: Job) -> Iterator[Sequence[sa.Row[*tuple[Any, ...]]]]:
    order = table(Choice).c["event_type", "occurred_at", "id"]
    query = sa.select(*order, Choice.delivery_id, Choice.event_id).where(Choice.job_id == job.id)
    last = db.session.execute(query.where(Choice.id == job.planned_up_to)).first()
    while True:
        rest = query.where(sa.tuple_(*order) > tuple(last[:3])) if last else query
        if not (rows := db.session.execute(rest.order_by(*order).limit(BATCH)).all()):
            return
        yield rows
        last = rows[-1]


def _wanted(choices: Sequence[sa.Row[*tuple[Any, ...]]]) -> _Wanted:
    wanted = _Wanted({each.event_id for each in choices if each.event_id})
    chosen = _chosen([each.delivery_id for each in choices if each.delivery_id])
    candidates = matches.candidates([each.id for each in chosen])
    sure: set[tuple[int, ...]] = set()
    unsure: set[tuple[int, ...]] = set()
    for each in chosen:
        reason, own = _obstacle(each), candidates[each.id]
        if not reason:
            (sure if own.complete else unsure).add(own.event_ids)
            if not (own.complete and own.event_ids):
                reason = _UNMATCHED.get(own.match.status, messages.unmatched())
        if reason:
            wanted.omissions.append(_omission(each.public_id, reason))
    wanted.event_ids.update(*sure)
    wanted.unsure = set().union(*unsure) - wanted.event_ids
    return wanted


def _chosen(delivery_ids: Collection[int]) -> list[_Chosen]:
    public_id = sa.func.coalesce(Delivery.lost_event_id, Delivery.provider_id)
    rows = db.session.execute(
        sa.select(Delivery.id, Delivery.provider_id, public_id, Delivery.status)
        .add_columns(Chain.state, ReplayProgress.state, Chain.redeliveries)
        .outerjoin(Chain, lookup.in_its_chain(Delivery))
        .outerjoin(ReplayProgress, ReplayProgress.delivery_id == Delivery.id)
        .where(Delivery.id.in_(delivery_ids))
        .order_by(Delivery.created_at, Delivery.id)
    )
    return list(map(_Chosen._make, rows))


def _obstacle(chosen: _Chosen) -> Message | None:
    """An unconfirmed replay is none: the preview is where a person decides on it."""
    if chosen.state is None and chosen.status is not DeliveryStatus.CANCELLED:
        return messages.not_missed()
    if chosen.replay is ReplayState.ARRIVED:
        return messages.already_replayed()
    if chosen.state is ChainState.UNCONFIRMED and chosen.replay is ReplayState.UNCONFIRMED:
        return None
    return obstacles.BY_STATE.get(chosen.state) if chosen.state else None


def _add_items(job: Job, event_ids: Collection[int], wanted: _Wanted) -> None:
    source, target = job.route
    events = db.session.scalars(sa.select(Event).where(Event.id.in_(event_ids)).order_by(Event.id)).all()
    refs = {each.id: EventRef(each.origin_id, each.event_type, each.occurred_at) for each in events}
    found, held = verdicts.judge(source, target, refs), _held(job, event_ids)
    own_ids = verdicts.own_ids(source, refs)
    bodies, rows = Counter(each.origin_id for each in events), []
    for event in events:
        verdict = found[event.id]
        if reason := _wrong_id(event, bodies[event.origin_id]) or verdict.refusal:
            if event.id not in wanted.unsure:
                wanted.omissions.append(_omission(event.origin_id, reason))
            continue
        unsure = messages.not_matched_surely() if event.id in wanted.unsure else None
        doubt = verdict.doubt or held.get(event.id) or unsure
        rows.append(
            {
                "job_id": job.id,
                "endpoint_id": target.id,
                "event_id": event.id,
                "event_key": event.origin_id,
                "event_type": event.event_type,
                "occurred_at": event.occurred_at,
                "sent_as": own_ids.get(event.id, [event.provider_id])[-1],
                "tried_before": doubt is not None,
                "timed_out": verdict.timed_out,
                "doubt": doubt,
                "stage": Stage.UNDECIDED if doubt else Stage.CHOSEN,
            }
        )
    with transaction():
        if rows:
            db.session.execute(upsert(Item).on_conflict_do_nothing(), rows)
        if replayed := [
            refs[key] for key, each in found.items() if each.refusal == messages.already_replayed()
        ]:
            lock(Endpoint, source.id)
            coverage.catch_up(source, replayed)


def _wrong_id(event: Event, bodies: int) -> Message | None:
    """Where the signature does not cover the id, anyone who has seen a request can send its body under another."""
    if event.standing is not Standing.CONFIRMED:
        return messages.unconfirmed_id()
    return messages.rival_bodies() if bodies > 1 else None


def _held(job: Job, event_ids: Collection[int]) -> dict[int | None, Message | None]:
    held = sa.select(Item.event_id, Item.note).where(Item.job_id == job.held_in, Item.stage == Stage.HELD)
    return dict(db.session.execute(held.where(Item.event_id.in_(event_ids))).all()) if job.held_in else {}


def _omission(public_id: str, reason: Message) -> NewOmission:
    return NewOmission(verbatim(public_id), reason, size=0 if reason in _DONE else 1)
