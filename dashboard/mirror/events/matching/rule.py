"""The rule: which events an endpoint's deliveries of one type carried. It is a pure function of plain values.

Each endpoint gets its own delivery id, so all there is to go on is the creation times, which are the provider's,
in microseconds. An event and a delivery could belong together if they lie within `WINDOW` of each other.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from dashboard.mirror.events.matching.balance import Balance, Count
from dashboard.mirror.events.matching.values import (
    ArrivalStatus,
    Doubt,
    MatchStatus,
    OriginalOutcome,
    arrival_of,
)

WINDOW = timedelta(seconds=2)
"""How far apart the deliveries of one event are assumed to be created, at most."""
NEAR = WINDOW // timedelta(microseconds=1)
LOOK_BACK = 60_000_000
"""That assumption is tested on the deliveries of this long before."""
INFLUENCE = LOOK_BACK + 2 * NEAR
"""No answer depends on a row that is further away than this, so history can be matched piece by piece."""


class Original(NamedTuple):
    """A delivery to the endpoint that is not a redelivery."""

    key: int
    at: int
    outcome: OriginalOutcome


class Sighting(NamedTuple):
    """An event as capture saw it. One whose payload never came, or has expired, is a rival all the same."""

    at: int
    keys: tuple[int, ...] = ()
    """Its captured events. There are several only if different bodies came under one id."""
    digest: str = ""
    settled: bool = True
    """Both endpoints' lists have been read in full since every delivery of this event was created."""


class Coverage(NamedTuple):
    registered_at: int
    """The endpoint was sent no earlier event."""
    captures: Sequence[tuple[int, float]]
    """From when until when capture was on."""

    def covers(self, at: int, margin: int = 0) -> bool:
        return any(start + margin <= at <= end - margin for start, end in self.captures)

    def expects_partner(self, at: int) -> bool:
        return at >= self.registered_at + NEAR and self.covers(at, margin=NEAR)


class Inference(NamedTuple):
    status: MatchStatus
    candidates: int
    event_id: int | None = None


class Matches(NamedTuple):
    """By key. A row that has nothing near it on the other side is left out, and so is a delivery outside capture."""

    deliveries: dict[int, Inference]
    events: dict[int, Doubt | None]


class Moments:
    """Sorted times, which answer a question about any period without a scan."""

    def __init__(self, times: Iterable[int]) -> None:
        self.times = sorted(times)

    def between(self, start: int, end: int) -> range:
        return range(bisect_left(self.times, start), bisect_right(self.times, end))

    def near(self, at: int) -> range:
        return self.between(at - NEAR, at + NEAR)


class Outcomes:
    """Says what became of the deliveries that could be an event's own."""

    def __init__(self, deliveries: Iterable[Original]) -> None:
        times = defaultdict(list)
        for each in deliveries:
            times[each.outcome].append(each.at)
        self._by_outcome = {outcome: Moments(each) for outcome, each in times.items()}

    def possible(self, at: int) -> frozenset[OriginalOutcome]:
        return frozenset(outcome for outcome, moments in self._by_outcome.items() if moments.near(at))


def match(deliveries: Sequence[Original], sightings: Sequence[Sighting], coverage: Coverage) -> Matches:
    copies = _copies(sightings)
    traffic = _Traffic(deliveries, sorted(each for each in sightings if each not in copies), coverage)
    events: dict[int, Doubt | None] = {
        key: doubt for each, doubt in traffic.doubts.items() for key in each.keys
    }
    events |= {each.keys[0]: Doubt.COPY for each in copies if traffic.sent.near(each.at)}
    inferred = {each.key: traffic.judge(each) for each in deliveries if coverage.covers(each.at)}
    return Matches({key: each for key, each in inferred.items() if each}, events)


def _copies(sightings: Sequence[Sighting]) -> set[Sighting]:
    """The twins among them. The first to be stored stands for the event, so a later one never displaces it."""
    by_digest = defaultdict(list)
    for each in sightings:
        if each.digest and len(each.keys) == 1:
            by_digest[each.digest].append(each)
    copies = set()
    for twins in (sorted(each) for each in by_digest.values() if len(each) > 1):
        moments = Moments(each.at for each in twins)
        copies |= {each for each in twins if any(twins[i].keys < each.keys for i in moments.near(each.at))}
    return copies


class _Traffic:
    def __init__(
        self, deliveries: Sequence[Original], sightings: Sequence[Sighting], coverage: Coverage
    ) -> None:
        self.coverage = coverage
        self.sent = Moments(each.at for each in deliveries)
        self.seen = Moments(each.at for each in sightings)
        bodies = sorted((each.at, key) for each in sightings for key in each.keys)
        self.bodies, self.keys = Moments(at for at, _ in bodies), [key for _, key in bodies]
        self.bodiless = Moments(each.at for each in sightings if not each.keys)
        self.unsettled = Moments(each.at for each in sightings if not each.settled)
        self.unpartnered = Moments(
            at
            for side, other in ((self.sent, self.seen), (self.seen, self.sent))
            for at in side.times
            if not other.near(at) and coverage.expects_partner(at)
        )
        self.balance = Balance(
            filter(coverage.covers, self.sent.times),
            (at for at in self.seen.times if at >= coverage.registered_at),
            quiet_gap=NEAR,
        )
        self.doubts = {each: self._doubt(each) for each in sightings if each.keys and self.sent.near(each.at)}
        self.doubted = Moments(each.at for each, doubt in self.doubts.items() if doubt)
        outcomes = Outcomes(deliveries)
        self.mixed = Moments(
            each.at
            for each in self.doubts
            if arrival_of(outcomes.possible(each.at)) is ArrivalStatus.UNCERTAIN
        )

    def judge(self, delivery: Original) -> Inference | None:
        """The delivery's match, or None if no captured event is near it."""
        if not (candidates := self.bodies.near(delivery.at)):
            return None
        status = self._status(delivery.at, candidates)
        key = self.keys[candidates[0]] if status is MatchStatus.UNIQUE else None
        return Inference(status, len(candidates), key)

    def _status(self, at: int, candidates: range) -> MatchStatus:
        count = self.balance.around(at)
        if doubt := self._doubt_about_lists(at, count):
            return MatchStatus(doubt)
        if count.surplus < 0 or self.bodiless.near(at) or self._may_be_uncaptured(at, count):
            return MatchStatus.INCOMPLETE
        if count.surplus > 0 or self.doubted.near(at):
            return MatchStatus.AMBIGUOUS
        if len(candidates) == len(self.sent.near(self.bodies.times[candidates[0]])) == 1:
            return MatchStatus.UNIQUE
        return MatchStatus.AMBIGUOUS if self.mixed.near(at) else MatchStatus.GROUP

    def _may_be_uncaptured(self, at: int, count: Count) -> bool:
        """Close to where capture begins or ends, only an exact count shows that its event was captured.

        A run that holds both does not: an event too few at one end can be made up by one too many at the other.
        """
        covers = self.coverage.covers
        if not count.exact:
            return not covers(at, margin=NEAR)
        return not covers(at - NEAR) and not covers(count.end + NEAR)

    def _doubt(self, sighting: Sighting) -> Doubt | None:
        """Why its own delivery may not be among those near it."""
        if sighting.at < self.coverage.registered_at or len(sighting.keys) > 1:
            return Doubt.UNEVEN
        count = self.balance.around(sighting.at)
        return self._doubt_about_lists(sighting.at, count) or (Doubt.UNEVEN if count.surplus > 0 else None)

    def _doubt_about_lists(self, at: int, count: Count) -> Doubt | None:
        if self.unsettled.between(count.start, count.end):
            return Doubt.UNSETTLED
        return Doubt.OUT_OF_STEP if self.unpartnered.between(at - LOOK_BACK, at) else None
