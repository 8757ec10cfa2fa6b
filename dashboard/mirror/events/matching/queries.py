"""Reads the matches of deliveries and chains. Each function takes a batch, and makes a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import db, micros, to_micros, unindexed
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import missed, searching
from dashboard.mirror.events.matching import originals
from dashboard.mirror.events.matching.models import DeliveryMatch, EventMatch
from dashboard.mirror.events.matching.rule import NEAR, Moments
from dashboard.mirror.events.matching.values import Doubt, MatchStatus, Strength
from dashboard.mirror.events.models import Capture, Event, Standing
from dashboard.mirror.events.queries import kept_since
from dashboard.providers.values import DeliveryStatus

MOST_SHOWN = 50
_CONFIRMED = unindexed(Event.standing) == Standing.CONFIRMED.value


class Match(NamedTuple):
    """A redelivery has the match of its original, whose type and time these are."""

    status: MatchStatus
    endpoint_id: int
    event_type: str
    created_at: datetime
    event_id: int | None = None
    """For an exact or a unique match."""
    size: int = 0
    """The number of candidates."""

    @property
    def strength(self) -> Strength:
        return self.status.strength


class Candidates(NamedTuple):
    """Every captured event that could be a delivery's own, oldest first."""

    match: Match
    event_ids: tuple[int, ...]

    @property
    def complete(self) -> bool:
        """Whether its own event is surely one of them."""
        return self.match.status.has_its_event


class Payload(NamedTuple):
    """For a page: a match with its first candidates, bodies included."""

    match: Match
    candidates: list[Event]

    @property
    def event(self) -> Event | None:
        return self.candidates[0] if self.match.event_id and self.candidates else None


class _MatchRow(NamedTuple):
    key: int
    endpoint_id: int
    event_type: str
    created_at: datetime
    is_capture: bool
    lost: bool
    own_event_id: int | None
    covered: bool
    any_near: bool
    status: MatchStatus | None
    candidates: int
    event_id: int | None


def for_chains(chains: Collection[Chain]) -> dict[int, Match]:
    """By the chain's key."""
    matches = for_deliveries([chain.latest_id for chain in chains])
    return {chain.id: matches[chain.latest_id] for chain in chains}


def for_deliveries(keys: Collection[int]) -> dict[int, Match]:
    expired_before = kept_since()
    rows = db.session.execute(_matches(), {"keys": list(keys)}).all() if keys else ()
    return {row.key: _read(row, expired_before) for row in map(_MatchRow._make, rows)}


def candidates(keys: Collection[int]) -> dict[int, Candidates]:
    """Deliveries with the same candidates share one tuple, so a burst costs no more than its length."""
    matches = for_deliveries(keys)
    near = _Near(each for each in matches.values() if _has_rivals(each))
    found = {}
    for key, match in matches.items():
        event_ids = near.of(match) if _has_rivals(match) else (match.event_id,) if match.event_id else ()
        if match.status.has_its_event and len(event_ids) != match.size:  # One has come or gone just now.
            match = match._replace(status=MatchStatus.UNSETTLED)
        found[key] = Candidates(match._replace(size=len(event_ids)), event_ids)
    return found


def payload_of(delivery: Delivery) -> Payload:
    match, event_ids = candidates([delivery.id])[delivery.id]
    shown = sa.select(Event).where(Event.id.in_(event_ids[:MOST_SHOWN])).order_by(Event.occurred_at, Event.id)
    events = list(db.session.scalars(shown)) if event_ids else []
    searching.load_bodies(events)
    return Payload(match, events)


def could_carry(event_ids: sa.Select[int] | Collection[int]) -> sa.CompoundSelect[int]:
    """The keys of the original deliveries, at every endpoint, that could be these events' own."""
    at = micros(Event.occurred_at)
    near = sa.select(Delivery.id).where(
        Event.id.in_(event_ids),
        EventMatch.event_id == Event.id,
        Delivery.endpoint_id == EventMatch.endpoint_id,
        Delivery.status.in_(list(DeliveryStatus)),
        Delivery.event_type == Event.event_type,
        micros(Delivery.created_at).between(at - NEAR, at + NEAR),
        Delivery.redelivered_from.is_(None),
    )
    return sa.union(near, sa.select(Delivery.id).where(Event.id.in_(event_ids), missed.ITS_EVENT))


def _has_rivals(match: Match) -> bool:
    return match.event_id is None and match.status not in _NO_CANDIDATES


_NO_CANDIDATES = (MatchStatus.NOT_COVERED, MatchStatus.NOT_CAPTURED, MatchStatus.EXPIRED)


class _Near:
    """The events near some deliveries, less the copies."""

    def __init__(self, matches: Iterable[Match]) -> None:
        found = defaultdict(list)
        if times := [(each.endpoint_id, each.event_type, to_micros(each.created_at)) for each in matches]:
            periods, at = originals.windows(times), micros(Event.occurred_at)
            copy = sa.exists().where(
                EventMatch.event_id == Event.id,
                EventMatch.endpoint_id == Endpoint.id,
                EventMatch.doubt == Doubt.COPY,
            )
            query = sa.select(Endpoint.id, Event.event_type, at, Event.id).where(
                Endpoint.id == periods.c.endpoint_id,
                Event.connection_id == Endpoint.connection_id,
                Event.event_type == periods.c.event_type,
                at.between(periods.c.starts_at, periods.c.ends_at),
                _CONFIRMED & ~copy,
            )
            for endpoint_id, event_type, moment, key in db.session.execute(query.order_by(at, Event.id)):
                found[endpoint_id, event_type].append((moment, key))
        self._moments = {kind: Moments(at for at, _ in rows) for kind, rows in found.items()}
        self._keys = {kind: tuple(key for _, key in rows) for kind, rows in found.items()}
        self._shared: dict[tuple[tuple[int, str], range], tuple[int, ...]] = {}

    def of(self, match: Match) -> tuple[int, ...]:
        kind = (match.endpoint_id, match.event_type)
        if kind not in self._moments:
            return ()
        near = self._moments[kind].near(to_micros(match.created_at))
        if (kind, near) not in self._shared:
            self._shared[kind, near] = self._keys[kind][near.start : near.stop]
        return self._shared[kind, near]


def _read(row: _MatchRow, expired_before: datetime) -> Match:
    known = (row.endpoint_id, row.event_type, row.created_at)
    if row.own_event_id:
        return Match(MatchStatus.EXACT, *known, row.own_event_id, size=1)
    if row.lost:
        return Match(MatchStatus.EXPIRED, *known)
    if not row.covered:
        return Match(MatchStatus.NOT_COVERED, *known)
    if not row.any_near:
        return Match(
            MatchStatus.EXPIRED if row.created_at < expired_before else MatchStatus.NOT_CAPTURED, *known
        )
    if row.is_capture:
        return Match(MatchStatus.AMBIGUOUS, *known)
    if row.status is None or (row.status is MatchStatus.UNIQUE and row.event_id is None):
        return Match(MatchStatus.UNSETTLED, *known)
    return Match(row.status, *known, row.event_id, row.candidates)


@cache
def _matches() -> sa.Select[*tuple[Any, ...]]:
    """What needs no inference is read afresh: an id of the provider's, capture's times, whether any event fits."""
    asked, capturing, at = aliased(Delivery), aliased(Endpoint), micros(Delivery.created_at)
    near = [
        Event.connection_id == Delivery.connection_id,
        Event.event_type == Delivery.event_type,
        micros(Event.occurred_at).between(at - NEAR, at + NEAR),
        _CONFIRMED,
    ]
    own = [*near, Event.occurred_at == Delivery.created_at, Event.origin_id == Delivery.provider_id]
    only = sa.select(sa.func.min(Event.id)).having(sa.func.count() == 1).correlate(Delivery)
    lost = Delivery.lost_event_id.is_not(None)
    own_event_id = sa.case(
        (lost, only.where(missed.ITS_EVENT).scalar_subquery()),
        (Endpoint.is_capture, only.where(*own).scalar_subquery()),
    )
    any_near = sa.case((Endpoint.is_capture, sa.exists().where(*own)), else_=sa.exists().where(*near))
    covered = sa.exists().where(
        Capture.connection_id == Delivery.connection_id,
        capturing.id == Capture.endpoint_id,
        capturing.created_at <= Delivery.created_at,
        Capture.stopped_at.is_(None) | (Delivery.created_at <= Capture.stopped_at),
    )
    first = (Delivery.provider_id == sa.func.coalesce(asked.root_id, asked.provider_id)) & (
        Delivery.connection_id == asked.connection_id
    )
    return (
        sa.select(
            asked.id.label("key"),
            asked.endpoint_id,
            sa.func.coalesce(Delivery.event_type, asked.event_type).label("event_type"),
            sa.func.coalesce(Delivery.created_at, asked.created_at).label("created_at"),
            Endpoint.is_capture,
            lost.label("lost"),
            own_event_id.label("own_event_id"),
            covered.label("covered"),
            any_near.label("any_near"),
            DeliveryMatch.status,
            DeliveryMatch.candidates,
            DeliveryMatch.event_id,
        )
        .select_from(asked)
        .join(Endpoint, Endpoint.id == asked.endpoint_id)
        .outerjoin(Delivery, first & Delivery.redelivered_from.is_(None))
        .outerjoin(DeliveryMatch, DeliveryMatch.delivery_id == Delivery.id)
        .where(asked.id.in_(sa.bindparam("keys", expanding=True)))
    )
