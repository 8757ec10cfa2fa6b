"""The rule against made-up traffic whose truth is known. It may say that it cannot tell, but never anything false."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from random import Random

import pytest

from dashboard.mirror.events.matching import rule
from dashboard.mirror.events.matching.rule import INFLUENCE, NEAR, Coverage, Original, Outcomes, Sighting
from dashboard.mirror.events.matching.values import (
    ArrivalStatus,
    Doubt,
    MatchStatus,
    OriginalOutcome,
    arrival_of,
)

SECOND, MILLISECOND = 1_000_000, 1000
DEAD, ON_TIME = OriginalOutcome.DEAD, OriginalOutcome.ON_TIME
ALWAYS = Coverage(-10 * SECOND, [(-10 * SECOND, math.inf)])
TWIN = 1_000_000
"""Added to an event's key for its twin, so that the remainder of any key names the true event."""


@dataclass
class Traffic:
    """An event and its delivery have the same key, which the rule has no use for."""

    deliveries: list[Original] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    coverage: Coverage = ALWAYS
    unlisted: list[Original] = field(default_factory=list)

    def match(self):
        return rule.match(self.deliveries, self.sightings, self.coverage)

    def known_arrivals(self):
        events, outcomes = self.match().events, Outcomes(self.deliveries)
        sure = {key: each.at for each in self.sightings for key in each.keys if events.get(key, True) is None}
        arrivals = {key: arrival_of(outcomes.possible(at)) for key, at in sure.items()}
        return {key: each for key, each in arrivals.items() if each is not ArrivalStatus.UNCERTAIN}

    def statuses(self):
        return Counter(each.status for each in self.match().deliveries.values())


def times(rng, count, mean_gap, largest_burst=1):
    at, found = 0, []
    while len(found) < count:
        at += int(rng.expovariate(1 / mean_gap))
        found += [at := at + 2 * MILLISECOND for _ in range(rng.randint(1, largest_burst))]
    return found


def traffic(rng, moments, outcome=lambda _at: DEAD, skew=(-4 * MILLISECOND, 4 * MILLISECOND)):
    return Traffic(
        [Original(key, at, outcome(at)) for key, at in enumerate(moments, 1)],
        [Sighting(at + rng.randint(*skew), (key,), f"body {key}") for key, at in enumerate(moments, 1)],
    )


def outage(start, end):
    return lambda at: DEAD if start <= at < end else ON_TIME


def random_outcomes(rng, moments):
    """An outage, of which none, a few or many deliveries ended otherwise: redelivered, late, still retrying."""
    during, share = outage(*sorted(rng.sample(moments, 2))), rng.choice([0, 0.02, 0.3])
    return lambda at: rng.choice(list(OriginalOutcome)) if rng.random() < share else during(at)


def some(rng, rows):
    share = rng.choice([0.01, 0.05, 0.3])
    return {each for each in rows if rng.random() < share}


def no_fault(_rng, _traffic):
    pass


def payloads_never_came(rng, world):
    lost = some(rng, world.sightings)
    world.sightings = [Sighting(each.at) if each in lost else each for each in world.sightings]


def payloads_expired(rng, world):
    until = rng.choice(world.sightings).at
    world.sightings = [Sighting(each.at) if each.at < until else each for each in world.sightings]


def capture_never_saw_some(rng, world):
    lost = some(rng, world.sightings)
    world.sightings = [each for each in world.sightings if each not in lost]


def the_list_lacks_rows(rng, world):
    lacking = some(rng, world.deliveries)
    world.unlisted += lacking
    world.deliveries = [each for each in world.deliveries if each not in lacking]


def the_list_lags(rng, world):
    """Its newest successes are not there yet, though quick passes have seen the failures."""
    since = rng.choice(world.deliveries).at
    world.unlisted += [each for each in world.deliveries if each.at > since and each.outcome is ON_TIME]
    world.deliveries = sorted(set(world.deliveries) - set(world.unlisted))


def the_lists_were_read_midway(rng, world):
    """Events go on arriving, or fail to, and only failures are seen at the endpoint."""
    read_at, late = rng.choice(world.deliveries).at, some(rng, world.sightings)
    world.unlisted += [each for each in world.deliveries if each.at > read_at and each.outcome is ON_TIME]
    world.deliveries = sorted(set(world.deliveries) - set(world.unlisted))
    world.sightings = [
        each._replace(settled=each.at <= read_at - NEAR)
        for each in world.sightings
        if each.at <= read_at or each not in late
    ]


def twins_at_the_endpoint(rng, world):
    seen_at = {each.keys[0]: each.at for each in world.sightings}
    world.deliveries += [
        Original(each.key + TWIN, (each.at + seen_at[each.key]) // 2, rng.choice([DEAD, ON_TIME]))
        for each in sorted(some(rng, world.deliveries))
    ]


def twins_at_capture(rng, world):
    sent_at = {each.key: each.at for each in world.deliveries}
    world.sightings += [
        Sighting((each.at + sent_at[each.keys[0]]) // 2, (each.keys[0] + TWIN,), each.digest)
        for each in sorted(some(rng, world.sightings))
    ]


def twins_at_both(rng, world):
    twins_at_the_endpoint(rng, world)
    twins_at_capture(rng, world)


def capture_was_on_for_a_while(rng, world):
    began = {each.key: each.at for each in world.deliveries}
    began = {each: min(each.at, began[each.keys[0]]) for each in world.sightings}
    start, end = sorted(at + rng.randint(-50, 50) * MILLISECOND for at in rng.sample(list(began.values()), 2))
    world.sightings = [each for each, at in began.items() if start <= at <= end]
    world.coverage = ALWAYS._replace(captures=[(start, end)])


def the_endpoint_was_active_for_a_while(rng, world):
    seen_at = {each.keys[0]: each.at for each in world.sightings}
    start, end = sorted(rng.sample(list(seen_at.values()), 2))
    world.deliveries = [each for each in world.deliveries if start <= min(each.at, seen_at[each.key]) <= end]
    world.coverage = ALWAYS._replace(registered_at=start)


FAULTS = [
    no_fault,
    payloads_never_came,
    payloads_expired,
    capture_never_saw_some,
    the_list_lacks_rows,
    the_list_lags,
    the_lists_were_read_midway,
    twins_at_the_endpoint,
    twins_at_capture,
    twins_at_both,
    capture_was_on_for_a_while,
    the_endpoint_was_active_for_a_while,
]
SKEWS = [(1000, 4000), (-4000, 4000), (0, NEAR), (-NEAR, NEAR), (-NEAR, -NEAR)]


def spoiled(seed, fault, gapless=False):
    rng = Random(seed)
    if gapless:
        moments, skew = times(rng, 600, SECOND / 5), rng.choice(SKEWS[:2])
    else:
        moments, skew = (
            times(rng, 80, rng.choice([3, 10, 60]) * SECOND, rng.choice([1, 3, 12])),
            rng.choice(SKEWS),
        )
    world = traffic(rng, moments, random_outcomes(rng, moments), skew)
    fault(rng, world)
    if fault is not no_fault and seed % 2 and fault not in (twins_at_capture, twins_at_both):
        payloads_never_came(rng, world)
    return world


def falsehoods(world):
    """Everything that the rule claims and the truth contradicts."""
    matches, arrivals = world.match(), world.known_arrivals()
    truth = {}
    for each in world.deliveries + world.unlisted:
        truth.setdefault(each.key % TWIN, set()).add(each.outcome.arrival)
    yield from (
        f"event {key} is not {each}" for key, each in arrivals.items() if truth.get(key % TWIN) != {each}
    )
    yield from (f"event {key} counts twice" for key in arrivals if key + TWIN in arrivals)
    counted = [
        each for each in world.sightings if each.keys and matches.events.get(each.keys[0]) is not Doubt.COPY
    ]
    for delivery in world.deliveries:
        if inferred := matches.deliveries.get(delivery.key):
            near = [each.keys[0] for each in counted if abs(each.at - delivery.at) <= NEAR]
            named = [inferred.event_id] if inferred.status is MatchStatus.UNIQUE else near
            if inferred.candidates != len(named):
                yield f"delivery {delivery.key} has {len(named)} candidates"
            if inferred.status.has_its_event and delivery.key % TWIN not in [key % TWIN for key in named]:
                yield f"delivery {delivery.key} is {inferred.status} without its own event"
            shared = {arrivals.get(key) for key in near}
            if inferred.status is MatchStatus.GROUP and shared != {delivery.outcome.arrival}:
                yield f"the group of delivery {delivery.key} has several outcomes"


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_false_is_claimed_of_bursts_and_single_events(fault):
    claims = Counter()
    for seed in range(40):
        world = spoiled(seed, fault)
        assert list(falsehoods(world)) == [], f"seed {seed}"
        claims += world.statuses()
    assert claims[MatchStatus.UNIQUE] > 20
    assert claims[MatchStatus.GROUP] > 20


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_false_is_claimed_of_gapless_traffic(fault):
    for seed in range(4):
        assert list(falsehoods(spoiled(seed, fault, gapless=True))) == [], f"seed {seed}"


@pytest.mark.parametrize("gapless", [False, True])
def test_a_piece_of_history_gets_the_answers_that_the_whole_does(gapless):
    for seed, fault in enumerate(FAULTS):
        world = spoiled(seed, fault, gapless)
        middle = Random(seed).choice(world.deliveries).at
        inside = range(middle - 3 * SECOND, middle + 3 * SECOND)
        read = range(inside.start - INFLUENCE, inside.stop + INFLUENCE)
        piece = replace(
            world,
            deliveries=[each for each in world.deliveries if each.at in read],
            sightings=[each for each in world.sightings if each.at in read],
        )

        def answers(matches, world=world, inside=inside):
            events = [key for each in world.sightings if each.at in inside for key in each.keys]
            deliveries = [each.key for each in world.deliveries if each.at in inside]
            return [matches.deliveries.get(key) for key in deliveries], [
                matches.events.get(key, 0) for key in events
            ]

        assert answers(piece.match()) == answers(world.match()), f"seed {seed}"


@pytest.mark.parametrize("gap", [2 * MILLISECOND, 100 * MILLISECOND, SECOND])
def test_in_gapless_traffic_only_the_edges_of_an_outage_are_uncertain(gap):
    moments = list(range(0, 9000 * gap, gap))
    start, end = moments[1500], moments[-1500]
    world = traffic(Random(1), moments, outage(start, end), skew=(1000, 4000))

    missed = {key for key, each in world.known_arrivals().items() if each is ArrivalStatus.MISSED}
    inner = {each.keys[0] for each in world.sightings if start + NEAR <= each.at < end - NEAR}
    assert inner <= missed <= {each.key for each in world.deliveries if each.outcome is DEAD}


def test_one_redelivery_leaves_no_event_of_its_group_known_to_be_missed():
    world = traffic(Random(1), [0, 2000, 4000, 60 * SECOND])
    assert world.statuses() == {MatchStatus.GROUP: 3, MatchStatus.UNIQUE: 1}

    world.deliveries[0] = world.deliveries[0]._replace(outcome=OriginalOutcome.RECOVERED)
    assert world.statuses() == {MatchStatus.AMBIGUOUS: 3, MatchStatus.UNIQUE: 1}
    assert world.known_arrivals() == {4: ArrivalStatus.MISSED}


def test_the_captured_events_of_a_dead_burst_are_known_though_capture_missed_one():
    world = traffic(Random(1), [0, 2000, 4000])
    world.sightings[1] = Sighting(world.sightings[1].at)

    assert world.statuses() == {MatchStatus.INCOMPLETE: 3}
    assert world.known_arrivals() == {1: ArrivalStatus.MISSED, 3: ArrivalStatus.MISSED}


def test_a_capture_that_was_on_for_part_of_a_burst_vouches_for_none_of_it():
    """It began too late for the first event, and ended between the second's two deliveries."""
    deliveries = [Original(1, SECOND, DEAD), Original(2, 3 * SECOND, DEAD)]
    world = Traffic(deliveries, [Sighting(2 * SECOND, (2,))], Coverage(0, [(SECOND, 2 * SECOND)]))

    assert world.statuses() == {MatchStatus.INCOMPLETE: 1}


def test_two_bodies_under_one_id_are_only_candidates():
    world = Traffic([Original(1, 0, DEAD)], [Sighting(0, (1, 2), "either")])

    assert world.statuses() == {MatchStatus.AMBIGUOUS: 1}
    assert world.known_arrivals() == {}
