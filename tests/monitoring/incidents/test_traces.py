"""The rule gets only some of a history's successes, and must find what it would with all of them."""

from datetime import timedelta
from random import Random

from dashboard.core.database import from_micros
from dashboard.monitoring.incidents import outages, traces
from dashboard.providers.ishtaran.profile import PROFILE

CRITERIA = outages.Criteria(failing_events=2, lone_attempts=3, retries=PROFILE.retries)
MINUTE = timedelta(minutes=1) // timedelta(microseconds=1)


def history(rng):
    at, failing = 0, ""
    for _ in range(150):
        at += rng.choice([0, 0, 1, 3, 12]) * MINUTE
        failing = rng.choice(["", "", "a", "abc"]) if rng.random() < 0.1 else failing
        if (event_type := rng.choice("abc")) in failing:
            finished_at = rng.choice([None, at, at + MINUTE, at + 250 * MINUTE])
            yield at, event_type, rng.choice([1, 3, 10]), finished_at, finished_at and rng.random() < 0.5
        else:
            yield at, event_type, 0, at, rng.random() < 0.9


def found_in(rows):
    read = (
        outages.Trace(
            from_micros(at), kind, failed, outages.NEVER if end is None else from_micros(end), bool(ok)
        )
        for at, kind, failed, end, ok in rows
    )
    return outages.cut(read, CRITERIA)


def test_leaving_successes_out_changes_no_outage():
    histories = [list(history(Random(seed))) for seed in range(100)]
    shortened = [list(traces._telling(rows)) for rows in histories]

    assert [*map(found_in, shortened)] == [*map(found_in, histories)]
    assert sum(len(found_in(rows)) for rows in histories) > 100
    assert sum(map(len, shortened)) < sum(map(len, histories)) * 0.7
