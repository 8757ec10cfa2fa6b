"""The demo's week, its live traffic and its process."""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from dashboard.simulator import SimClock, Simulator
from dashboard.simulator.demo.setup import set_up_demo
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS

NOW = datetime(2026, 9, 10, 12, tzinfo=UTC)


def staged():
    sim = Simulator(clock=SimClock(NOW, speed=0), auto=False)
    set_up_demo(sim)
    return sim


@pytest.fixture(scope="module")
def week():
    """Each endpoint's deliveries, by its receiver's name."""
    with staged() as sim:
        return {
            endpoint.receiver.name: sim.ishtaran.deliveries(endpoint) for endpoint in sim.ishtaran.endpoints()
        }


def with_status(rows, status):
    return [row for row in rows if row.status == status]


def test_the_week_has_a_rhythm_every_type_and_some_blips(week):
    assert 30_000 < sum(map(len, week.values())) < 50_000
    hours = Counter(row.created_at.hour for row in week["shop"])
    assert hours[17] > 2 * hours[5]
    assert {row.event_type for row in week["shop"]} == set(EVENT_FIELDS)
    assert any(row.attempt_count > 1 for row in with_status(week["shop"], 2))
    assert with_status(week["shop"], 4) == []
    assert all(row.created_at <= row.last_attempt_at <= NOW for rows in week.values() for row in rows)


def test_ledger_had_an_outage_and_a_few_redeliveries(week):
    dead = [row for row in with_status(week["ledger"], 4) if not row.redelivered_from_id]
    assert 120 < len(dead) < 180
    assert len({row.last_error for row in dead}) == 3
    assert all(timedelta(hours=40) < NOW - row.created_at < timedelta(hours=55) for row in dead)
    assert Counter(row.status for row in week["ledger"] if row.redelivered_from_id) == {2: 5, 4: 1}


def test_notify_is_failing_with_nothing_dead_yet(week):
    retrying = with_status(week["notify"], 3)
    assert len({row.attempt_count for row in retrying}) >= 3
    assert all(row.next_attempt_at >= NOW for row in retrying)
    assert with_status(week["notify"], 4) == []


def test_legacy_is_inactive_with_three_dead_letters(week):
    assert [row.endpoint.status for row in with_status(week["legacy"], 4)] == [1, 1, 1]


def test_live_traffic_reaches_both_providers_receivers():
    with staged() as sim:
        sim.advance(60)
    assert (
        5 <= sum(row.created_at > NOW for row in sim.ishtaran.deliveries(sim.ishtaran.endpoints()[0])) <= 10
    )
    accepted = {
        receiver.name
        for receiver in sim.world.receivers.values()
        if any(got.accepted for got in receiver.received)
    }
    assert accepted == {"shop", "ledger", "treasury", "pricing"}


def test_the_process_announces_itself_and_ends_with_its_input(http):
    command = [sys.executable, "-m", "dashboard.simulator", "--demo"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ready = json.loads(process.stdout.readline())
        assert http.post(f"{ready['url']}/v1/auth/login", json=ready["ishtaran"]).json()["success"]
        key = {"Ocp-Apim-Subscription-Key": ready["ari"]["subscriptionKey"]}
        assert len(http.get(f"{ready['url']}/api/v1/webhooks", headers=key).json()) == 2
        rest, _ = process.communicate(timeout=10)
    assert (process.returncode, rest) == (0, b"")
