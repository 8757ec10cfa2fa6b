"""The rule, against seeded receivers whose true outages are known."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

import pytest

from dashboard.monitoring.incidents.outages import NEVER, QUIET, Criteria, Trace, cut
from dashboard.providers.ishtaran.profile import PROFILE

RETRIES = PROFILE.retries
CRITERIA = Criteria(failing_events=2, lone_attempts=6, retries=RETRIES)
START = datetime(2026, 9, 1, tzinfo=UTC)
TYPES = ("settlement.executed", "deposit.confirmed", "withdrawal.requested")
SEEDS = range(25)


def at(minutes):
    return START + timedelta(minutes=minutes)


def play(rng, fails, until, every=30, types=TYPES):
    """The history at minute `until` of a receiver that `fails(minute, event_type, attempt)`."""
    history, minute = [], 0.0
    while (minute := minute + rng.uniform(0.5, 1.5) * every / 60) < until:
        history.append(deliver(rng, fails, minute, rng.choice(types), until))
    return history


def deliver(rng, fails, created, event_type, until):
    minute = created
    for failed in range(RETRIES.max_attempts):
        if minute > until:
            return Trace(at(created), event_type, failed, NEVER, False)
        if not fails(minute, event_type, failed + 1):
            return Trace(at(created), event_type, failed, at(minute), True)
        last, minute = minute, minute + RETRIES.waits[failed] / timedelta(minutes=1) * rng.uniform(0.8, 1.2)
    return Trace(at(created), event_type, RETRIES.max_attempts, at(last), False)


def down_in(*spans):
    return lambda minute, *_: any(start <= minute < end for start, end in spans)


def failed_in(history, start, end):
    return [
        each.created_at for each in history if each.failed_attempts and at(start) <= each.created_at < at(end)
    ]


def edges(outages):
    return [(each.started_at, each.last_failure_at) for each in outages]


def some_outages(rng):
    """Some are long enough to leave dead letters, and most gaps so short that retries are still waiting."""
    spans, minute = [], 5
    for _ in range(rng.randint(2, 4)):
        spans.append((minute, minute := minute + rng.choice([4, 20, 90, 300])))
        minute += rng.choice([12, 25, 120])
    return spans, minute


@pytest.mark.parametrize("seed", SEEDS)
def test_each_true_outage_is_found_whole_and_apart(seed):
    spans, end = some_outages(rng := Random(seed))
    history = play(rng, down_in(*spans), end)
    outages = cut(history, CRITERIA)
    assert edges(outages) == [
        (times[0], times[-1]) for span in spans for times in [failed_in(history, *span)]
    ]
    for outage, (_, mended) in zip(outages, spans, strict=True):
        assert outage.recovered
        assert at(mended) <= outage.ended_at < at(mended + 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_was_said_of_an_outage_that_is_over_does_not_change_with_time(seed):
    spans, end = some_outages(rng := Random(seed))
    events = [
        ((each.created_at - START) / timedelta(minutes=1), each.event_type)
        for each in play(rng, down_in(), end)
    ]

    def seen_at(now):
        return cut(
            [deliver(Random(m), down_in(*spans), m, name, now) for m, name in events if m < now], CRITERIA
        )

    final = seen_at(end + 400)
    for number, (start, _) in enumerate(spans):
        *earlier, ongoing = seen_at(start + 3)
        assert earlier == final[:number]
        assert (ongoing.started_at, ongoing.ended_at) == (final[number].started_at, None)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_flapping_receiver_is_one_outage(seed):
    rng, spans, minute = Random(seed), [], 5
    for _ in range(30):
        spans.append((minute, minute := minute + rng.uniform(1.6, 4)))
        minute += rng.uniform(0.5, 7)
    history = play(rng, down_in(*spans), minute + 60)
    failures = failed_in(history, 0, minute)
    assert edges(cut(history, CRITERIA)) == [(failures[0], failures[-1])]


@pytest.mark.parametrize("seed", SEEDS)
def test_stray_failures_are_no_outage_and_join_no_two(seed):
    rng, spans, first_tries = Random(seed), [(100, 130), (190, 200)], []

    def strays(minute, _event_type, attempt):
        first_tries.extend([minute] * (attempt == 1))
        return attempt == 1 and len(first_tries) % 9 == 0

    assert cut(play(rng, strays, 300), CRITERIA) == []
    outages = cut(play(rng, lambda *facts: strays(*facts) or down_in(*spans)(*facts), 300), CRITERIA)
    assert [round((each.started_at - START) / timedelta(minutes=10)) for each in outages] == [10, 19]


@pytest.mark.parametrize("seed", SEEDS)
def test_one_broken_event_type_is_one_outage_however_rare_its_events(seed):
    rng = Random(seed)

    def fails(minute, event_type, _attempt):
        return event_type == "refund.executed" and minute < 400

    def history(until):
        rare = [deliver(rng, fails, minute, "refund.executed", until) for minute in range(10, until, 45)]
        return sorted([*play(rng, fails, until), *rare])

    [ongoing], [over] = cut(history(300), CRITERIA), cut(history(700), CRITERIA)
    assert (ongoing.started_at, ongoing.ended_at) == (at(10), None)
    assert (over.started_at, over.last_failure_at, over.recovered) == (at(10), at(370), True)
    assert at(400) <= over.ended_at <= at(415)


@pytest.mark.parametrize("seed", range(60))
def test_no_moment_is_in_two_outages_whatever_the_receiver_does(seed):
    rng, odds = Random(seed), {}

    def fails(minute, event_type, _attempt):
        key = (minute // 25, event_type if seed % 2 else "")
        return rng.random() < odds.setdefault(key, rng.choice([0, 0, 0, 0.05, 0.6, 1]))

    history = play(rng, fails, 600, every=rng.choice([40, 200, 900]))
    outages, failures = cut(history, CRITERIA), set(failed_in(history, 0, 600))
    for each in outages:
        assert {each.started_at, each.last_failure_at} <= failures
        assert each.started_at <= each.last_failure_at <= (each.ended_at or NEVER)
    for first, second in pairwise(outages):
        assert first.ended_at <= second.started_at
        assert first.last_failure_at + QUIET <= second.started_at


def test_a_deploy_that_is_over_by_the_first_retry_is_no_outage_unless_it_keeps_happening():
    deploys = [(minute, minute + 0.3) for minute in (10, 12, 14, 16)]
    assert cut(play(Random(1), down_in(deploys[0]), 60, every=2), CRITERIA) == []
    assert len(cut(play(Random(1), down_in(*deploys), 60, every=2), CRITERIA)) == 1


def test_one_event_that_keeps_failing_is_an_outage_only_if_nothing_else_succeeds():
    rng = Random(1)
    poison = deliver(rng, down_in((0, 999)), 5, TYPES[0], 400)
    assert cut(sorted([poison, *play(rng, down_in(), 400)]), CRITERIA) == []
    assert edges(cut([poison], CRITERIA)) == [(at(5), at(5))]
    assert cut([deliver(rng, down_in((0, 999)), 5, TYPES[0], 10)], CRITERIA) == []


def test_an_event_type_whose_retries_run_out_has_not_recovered():
    rng = Random(1)
    dead = [deliver(rng, down_in((0, 999)), minute, "refund.executed", 400) for minute in (5, 6)]
    [outage] = cut(sorted([*dead, *play(rng, down_in(), 400)]), CRITERIA)
    assert (outage.ended_at, outage.recovered) == (max(each.finished_at for each in dead), False)
