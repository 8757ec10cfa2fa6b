"""A report's figures equal the provider's own records, in any time zone."""

import math
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from dashboard.core import clock
from dashboard.mirror.deliveries import outcomes
from dashboard.monitoring.reports.months import Month
from dashboard.operations.recovery import dismissing
from dashboard.operations.recovery.models import Purpose
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.mirror import ACTOR
from tests.support.recount import assert_counts_equal_a_recount, milliseconds_rounded_up

ZONES = (
    "UTC",
    "Asia/Katmandu",
    "America/St_Johns",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
    "Etc/GMT+12",
)
"""Clocks change in St John's on 9 March 2025, and on Lord Howe, by half an hour, on 6 April."""
EDGES = [datetime(2025, month, 1, tzinfo=UTC) for month in (3, 4, 5)]
COUNTS = ("firstTime", "late", "recovered", "unresolved", "dismissed", "cancelled", "retrying", "waiting")
TICK = timedelta(microseconds=1)


def moments(rng):
    """Each zone's midnights and the moments before them, then many near the edges and some anywhere."""
    for edge in EDGES:
        for zone in ZONES:
            midnight = edge.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
            yield from (midnight, midnight - TICK)
        yield from (edge + timedelta(hours=rng.uniform(-16, 16)) for _ in range(120))
        yield from (edge + timedelta(days=rng.uniform(-30, 30)) for _ in range(60))


def records(ish, endpoint, zone, dismissed):
    """By month: how many events had each outcome, and the delays of those that arrived."""
    families, roots = defaultdict(list), {}
    for row in ish.deliveries(endpoint):
        roots[row.id] = roots.get(row.redelivered_from_id, row.id)
        families[roots[row.id]].append(row)
    counts, delays = defaultdict(Counter), defaultdict(list)
    for first, *again in families.values():
        month = f"{first.created_at.astimezone(ZoneInfo(zone)):%Y-%m}"
        if arrivals := [row.last_attempt_at for row in (first, *again) if row.status == Status.DELIVERED]:
            outcome = "recovered" if again else "late" if first.attempt_count > 1 else "firstTime"
            delays[month].append(min(arrivals) - first.created_at)
        elif first.status == Status.DEAD_LETTER:
            outcome = "dismissed" if first.id in dismissed else "unresolved"
        else:
            outcome = {Status.CANCELLED: "cancelled", Status.RETRYING: "retrying"}.get(
                first.status, "waiting"
            )
        counts[month][outcome] += 1
    return counts, delays


@pytest.mark.engines("sqlite", "postgresql")
def test_every_figure_equals_the_providers_records(ish, mirror, shop, plant, report):
    rng, ledger = Random(13), ish.add_endpoint("https://ledger.example.com/hooks")
    kinds = {
        Status.DELIVERED: 10,
        Status.RETRYING: 3,
        Status.DEAD_LETTER: 5,
        Status.CANCELLED: 1,
        Status.PENDING: 1,
    }
    planted = [
        plant(
            at,
            status,
            None,
            rng.lognormvariate(-1, 2),
            rng.choice([shop, ledger]),
            event_type=rng.choice("abc"),
        )
        for at in moments(rng)
        for status in rng.choices(list(kinds), list(kinds.values()))
    ]
    mirror.sync()
    dismissing.dismiss_all(mirror.preview(Purpose.DISMISS, eventType="c"), "Booked by hand", ACTOR)
    dismissed = {row.id for row in planted if (row.status, row.event_type) == (Status.DEAD_LETTER, "c")}
    for row in planted:
        if row.status == Status.RETRYING and rng.random() < 0.7:
            row.status, row.attempt_count = rng.choice([Status.DELIVERED, Status.DEAD_LETTER]), 10
            row.last_attempt_at = row.created_at + timedelta(seconds=rng.uniform(30, 15_000))
        head = row
        while head.status == Status.DEAD_LETTER and row.id not in dismissed and rng.random() < 0.7:
            at, status = head.created_at + timedelta(days=rng.uniform(1, 20)), rng.choice(list(kinds)[:3])
            head = plant(at, status, endpoint=row.endpoint, event_type=row.event_type, redelivered_from=head)
    mirror.sync()
    assert_counts_equal_a_recount(mirror)

    seen = Counter()
    for zone in ZONES:
        for month, before in (("2025-03", "2025-02"), ("2025-04", "2025-03")):
            for endpoint_id, row in report(month, tz=zone).items():
                counts, delays = records(ish, ish.endpoint(endpoint_id), zone, dismissed)
                assert Counter({name: int(row[name]) for name in COUNTS}) == counts[month]
                assert int(row["lost"]) == sum(counts[month][name] for name in COUNTS[3:6])
                assert (int(row["events"]), int(row["previousEvents"])) == (
                    counts[month].total(),
                    counts[before].total(),
                )
                for column, share in (("medianDelaySeconds", 0.5), ("p99DelaySeconds", 0.99)):
                    exact = sorted(delays[month])[math.ceil(len(delays[month]) * share) - 1]
                    assert float(row[column]) == milliseconds_rounded_up(exact) / 1000
                seen += counts[month]
    assert seen.keys() == set(COUNTS)


def test_a_delay_is_never_understated_nor_a_tenth_too_high():
    rng = Random(5)
    for micros in (int(10 ** rng.uniform(4, 17)) for _ in range(2000)):
        assert micros <= outcomes.rounded_delay(micros) * 1000 < micros * 1.1
    assert [outcomes.rounded_delay(micros) for micros in (-5, 0, 1, 120_000, 120_001)] == [0, 0, 1, 120, 130]


@pytest.mark.parametrize(
    ("zone", "month", "start"),
    [
        ("America/Asuncion", "2023-10", "2023-10-01T04:00Z"),
        ("America/Havana", "2020-11", "2020-11-01T04:00Z"),
    ],
)
def test_a_month_whose_midnight_is_skipped_or_repeated_begins_at_its_first_moment(zone, month, start):
    assert Month.parse(month, ZoneInfo(zone)).start == datetime.fromisoformat(start)


def test_a_redelivery_is_no_second_event_whatever_became_of_the_first(mirror, shop, plant, report):
    at = datetime(2025, 3, 10, tzinfo=UTC)
    for status in (Status.DELIVERED, Status.CANCELLED, Status.DEAD_LETTER):
        plant(at + timedelta(days=30), redelivered_from=plant(at, status))
    mirror.sync()

    march, april = report("2025-03")[shop.id], report("2025-04")[shop.id]
    assert [march[name] for name in ("events", "firstTime", "recovered", "lost")] == ["3", "1", "2", "0"]
    assert (march["p99DelaySeconds"], april["events"]) == ("2600000.0", "0")
    assert_counts_equal_a_recount(mirror)


@pytest.mark.engines("sqlite", "postgresql")
def test_failures_since_the_last_full_pass_wait_for_their_successes(sim, mirror, shop, plant, report):
    sim.advance((Month.current(ZoneInfo("UTC")).end - clock.now()).total_seconds() + 3600)
    month = f"{clock.now():%Y-%m}"
    plant(clock.now() - timedelta(minutes=1))
    mirror.sync()
    sim.advance(30)
    plant(clock.now(), Status.RETRYING)
    plant(clock.now())
    sim.advance(1)
    mirror.quick()
    assert [report(month)[shop.id][name] for name in ("events", "retrying")] == ["1", "0"]
    mirror.sync()
    assert [report(month)[shop.id][name] for name in ("events", "retrying")] == ["3", "1"]
