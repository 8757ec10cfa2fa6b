"""Works out how far replays have made up for each missed delivery, and keeps redeliveries off those they touch.

A delivery is recovered only when every event that could be its own has arrived. From the first such replay on, a
reservation in the ledger makes the database refuse a redelivery of it. Callers hold the endpoint's lock.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, lock, table
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.deliveries import cancellations, chains, changed
from dashboard.mirror.deliveries.models import Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import WINDOW
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.models import Event
from dashboard.mirror.replays import nearby, owners, queries
from dashboard.mirror.replays.models import Replay
from dashboard.mirror.replays.nearby import EventRef, Nearby
from dashboard.mirror.replays.owners import Owner
from dashboard.mirror.replays.queries import Replayed
from dashboard.providers.profile import Capability


class _Progress(NamedTuple):
    state: ReplayState | None
    actor: str | None = None
    arrived_at: datetime | None = None


def state_of(events: Collection[ReplayState]) -> ReplayState | None:
    """A delivery's state, from those of the replayed events that could be its own. There may be other events."""
    for state in (ReplayState.UNDER_WAY, ReplayState.UNCONFIRMED):
        if state in events:
            return state
    return ReplayState.PARTIAL if events else None


def reserve(endpoint: Endpoint, events: Collection[EventRef]) -> set[EventRef]:
    """Reserve each dead letter that could be one of these events. Returns the events for which that failed.

    `refresh` must follow in the same transaction: it ends the reservations that no replay came of.
    """
    if not endpoint.connection.can(Capability.REDELIVER):
        return set()
    wanted = {each.head: each for each in owners.untouched(endpoint, events) if each.head}
    targets = {head: owner.provider_id for head, owner in wanted.items()}
    reserved = ledger.reserve(endpoint.connection_id, targets, HOOKWATCH)
    taken = Nearby(
        endpoint.connection, [(each.ref, True) for head, each in wanted.items() if head not in reserved]
    )
    return {event for event in events if taken.labels(event)}


def refresh(endpoint: Endpoint, events: Collection[EventRef]) -> None:
    """Bring up to date the deliveries that could be these events, after a change to the events' calls."""
    _refresh(endpoint, owners.near(endpoint, events))


def catch_up(endpoint: Endpoint, events: Collection[EventRef]) -> None:
    """As `refresh`, for events that were replayed before all their deliveries were known or matched."""
    reserve(endpoint, events)
    refresh(endpoint, events)


def restore(endpoint: Endpoint, recovered: Mapping[str, tuple[str, datetime]]) -> None:
    """Record who recovered these deliveries, and when, as another copy of the database has it."""
    found = owners.named(endpoint, recovered)
    _store(endpoint, {each: _Progress(ReplayState.ARRIVED, *recovered[each.provider_id]) for each in found})


def refresh_after_call(endpoint: Endpoint, event: EventRef) -> None:
    """As `refresh`, but it passes over those that still wait for a later event, which in a burst is most of them."""
    if nearby.pairs_by_id(endpoint.connection):
        refresh(endpoint, [event])
        return
    waiting = queries.next_under_way(endpoint, event, until=event.at + 2 * WINDOW)
    if waiting != event.at:
        earlier = [Delivery.created_at < waiting - WINDOW] if waiting else []
        _refresh(endpoint, owners.near(endpoint, [event], *earlier))


@contextmanager
def following(call: Operation) -> Iterator[None]:
    """Wraps a change to a call of any kind, so that its chains follow in the same transaction."""
    replay = db.session.get(Replay, call.id) if call.kind is Kind.REPLAY else None
    if replay is None:
        with chains.following(call):
            yield
        return
    event = EventRef(replay.event_key, replay.event_type, replay.occurred_at)
    endpoint_ids = sorted({replay.source_id, replay.target_id})
    for endpoint_id in endpoint_ids:
        lock(Endpoint, endpoint_id)
    yield
    for endpoint_id in endpoint_ids:
        refresh(db.session.get_one(Endpoint, endpoint_id), [event])


def _refresh(endpoint: Endpoint, found: Sequence[Owner]) -> None:
    if not found:
        return
    replayed = queries.near(endpoint, [each.ref for each in found])
    events = Nearby(endpoint.connection, [(each.ref, each.state) for each in replayed])
    now = {owner: _Progress(state_of(events.labels(owner.ref))) for owner in found}
    arrived = [each for each in replayed if each.state is ReplayState.ARRIVED]
    for batch in batches([owner for owner in found if now[owner].state is ReplayState.PARTIAL]):
        last = max(arrived, key=lambda each: each.finished_at or clock.now())
        done = _Progress(ReplayState.ARRIVED, last.actor, last.finished_at)
        now |= dict.fromkeys(_wholly_covered(endpoint, batch, arrived), done)
    for batch in batches([owner for owner in found if now[owner].state != owner.replay]):
        _store(endpoint, {owner: now[owner] for owner in batch})
    ledger.end_reservations(
        endpoint.connection_id, [each.provider_id for each in found if not now[each].state]
    )


def _wholly_covered(endpoint: Endpoint, found: Sequence[Owner], arrived: Sequence[Replayed]) -> list[Owner]:
    if nearby.pairs_by_id(endpoint.connection):
        return list(found)
    candidates = matches.candidates([each.id for each in found])
    event_ids = {event_id for ids in {each.event_ids for each in candidates.values()} for event_id in ids}
    keys = {each.ref.key for each in arrived}
    done = {
        event_id
        for batch in batches(event_ids)
        for event_id, key in db.session.execute(
            sa.select(Event.id, Event.origin_id).where(Event.id.in_(batch))
        )
        if key in keys
    }
    all_done = cache(done.issuperset)
    return [
        owner
        for owner in found
        if (own := candidates[owner.id]).complete and own.event_ids and all_done(own.event_ids)
    ]


def _store(endpoint: Endpoint, progress: Mapping[Owner, _Progress]) -> None:
    rows = [{"delivery_id": owner.id, **each._asdict()} for owner, each in progress.items() if each.state]
    with cancellations.recounting(endpoint, [owner.id for owner in progress if not owner.head]):
        changed_rows(
            sa.delete(ReplayProgress).where(ReplayProgress.delivery_id.in_([each.id for each in progress]))
        )
        if rows:
            db.session.execute(table(ReplayProgress).insert(), rows)
    chains.refresh(endpoint, [owner.provider_id for owner in progress if owner.head])
    changed.mark(endpoint.id, [owner.ref.at for owner in progress if not owner.head])
