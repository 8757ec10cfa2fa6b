"""Works out from a replay's choices which events to send, under which ids, and what must be left out."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import BATCH, batches, db, lock, table, upsert
from dashboard.core.messages import Message, verbatim
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import chains, lookup
from dashboard.mirror.deliveries.causes import TIME_OUTS
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching import updating
from dashboard.mirror.events.matching.values import MatchStatus
from dashboard.mirror.events.models import Event, Standing
from dashboard.mirror.replays import coverage, nearby, owners
from dashboard.mirror.replays.nearby import EventRef
from dashboard.operations.recovery import obstacles, previews
from dashboard.operations.recovery.models import Choice, Item, Job, JobEndpoint, Stage
from dashboard.operations.recovery.previews import NewOmission
from dashboard.operations.recovery.replayer import messages, sender, verdicts
from dashboard.operations.recovery.replayer.posting import HostRefused
from dashboard.providers.values import DeliveryStatus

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


def plan(job: Job) -> Job:
    """It goes a batch at a time, so that a million rows hold no lock for long. The total is written last."""
    if job.target is None:
        return job
    updating.update(job.connection)
    earlier: set[int] = set()
    for choices in _batches(job):
        wanted = _wanted(choices)
        for event_ids in batches(sorted((wanted.event_ids | wanted.unsure) - earlier)):
            _add_items(job, event_ids, wanted)
        with transaction():
            previews.omit(job, wanted.omissions)
        earlier = wanted.event_ids | wanted.unsure  # Choices come in order, so only neighbours share events.
    refusal = _refusal(job)
    with transaction():
        job.total = db.session.scalar(sa.select(sa.func.count()).where(*_its(job, Stage.CHOSEN))) or 0
        job.job_endpoints, job.note = [JobEndpoint(endpoint_id=job.route[1].id)], refusal
    return job


def _its(job: Job, stage: Stage) -> list[sa.ColumnElement[bool]]:
    return [Item.job_id == job.id, Item.stage == stage]


def _refusal(job: Job) -> Message | None:
    try:
        sender.locate(job.route[1])
    except HostRefused as refusal:
        return refusal.message
    return None


def _batches(job: Job) -> Iterator[Sequence[sa.Row[*tuple[object, ...]]]]:
    order = table(Choice).c["event_type", "occurred_at", "id"]
    query = sa.select(Choice.delivery_id, Choice.event_id, *order).where(Choice.job_id == job.id)
    rest = query = query.order_by(*order).limit(BATCH)
    while rows := db.session.execute(rest).all():
        yield rows
        rest = query.where(sa.tuple_(*order) > tuple(rows[-1][2:]))


def _wanted(choices: Sequence[sa.Row[*tuple[object, ...]]]) -> _Wanted:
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
    found, held, own_ids = verdicts.judge(source, target, refs), _held(job, event_ids), _own_ids(job, refs)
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
                "sent_as": own_ids.get(event.id, event.provider_id),
                "tried_before": doubt is not None,
                "timed_out": verdict.timed_out and event.id not in own_ids,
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


def _own_ids(job: Job, events: Mapping[int, EventRef]) -> dict[int, str]:
    """For each event that is one dead letter's alone, the id under which the receiver may have done its work."""
    source = job.route[0]
    if nearby.pairs_by_id(source.connection):
        return {}
    near = {each.id: each.provider_id for each in owners.near(source, events.values())}
    roots = {
        match.event_id: near[key]
        for batch in batches(near)
        for key, match in matches.for_deliveries(batch).items()
        if match.event_id in events
    }
    members = chains.members_of(source.connection_id, roots.values())
    timed_out = {
        root: member.provider_id
        for root, chain in members.items()
        for member in chain
        if member.timed_out_earlier or member.cause in TIME_OUTS
    }
    return {event_id: timed_out.get(root, root) for event_id, root in roots.items() if event_id}


def _held(job: Job, event_ids: Collection[int]) -> dict[int | None, Message | None]:
    held = sa.select(Item.event_id, Item.note).where(Item.job_id == job.held_in, Item.stage == Stage.HELD)
    return dict(db.session.execute(held.where(Item.event_id.in_(event_ids))).all()) if job.held_in else {}


def _omission(public_id: str, reason: Message) -> NewOmission:
    return NewOmission(verbatim(public_id), reason, size=0 if reason in _DONE else 1)
