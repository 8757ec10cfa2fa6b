"""The demo's week, its live traffic and its process."""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

from dashboard.simulator import SimClock, Simulator
from dashboard.simulator.demo.setup import set_up_demo
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS
from dashboard.simulator.sending import post
from dashboard.simulator.signing import SignedRequest, is_signed_with, sign_ishtaran

NOW = datetime(2026, 9, 10, 12, tzinfo=UTC)


def staged(paused=False):
    sim = Simulator(clock=SimClock(NOW, speed=0), auto=False)
    set_up_demo(sim, paused=paused)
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
    assert 9_000 < sum(map(len, week.values())) < 13_000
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
    assert all(timedelta(hours=36) < NOW - row.created_at < timedelta(hours=55) for row in dead)
    assert Counter(row.status for row in week["ledger"] if row.redelivered_from_id) == {2: 5, 4: 1}


def test_notify_is_failing_with_nothing_dead_yet(week):
    retrying = with_status(week["notify"], 3)
    assert len({row.attempt_count for row in retrying}) >= 3
    assert all(row.next_attempt_at >= NOW for row in retrying)
    assert with_status(week["notify"], 4) == []


def test_legacy_is_inactive_with_dead_letters_and_cancelled_deliveries(week):
    dead, cancelled = (with_status(week["legacy"], status) for status in (4, 5))
    assert len(dead) > 10
    assert len(cancelled) > 10
    assert not dead[0].endpoint.active


def test_a_new_endpoint_is_given_the_week_as_signed_requests(http):
    with staged(paused=True) as sim:
        shop, new = sim.ishtaran.endpoints()[0], sim.ishtaran.add_endpoint()
        past = http.post(f"{sim.url}/_control/demo/backfill/{new.id}").json()

    assert [each["body"].encode() for each in past] == [
        row.event.body for row in sorted(sim.ishtaran.deliveries(shop), key=lambda row: row.event.at)
    ]
    assert all(
        is_signed_with(new.secret, SignedRequest(each["headers"], each["body"].encode())) for each in past
    )
    assert {row.status for row in sim.ishtaran.deliveries(new)} == {2}


def test_ledger_did_the_work_of_the_dead_letters_that_timed_out():
    with staged(paused=True) as sim:
        ledger = sim.ishtaran.endpoints()[1]
        dead = with_status(sim.ishtaran.deliveries(ledger), 4)
        late = next(row for row in dead if "Timeout" in row.last_error)
        again = sign_ishtaran(ledger.secret, int(NOW.timestamp()), late.event.body, late.id)
        post(
            f"{sim.url}/hooks",
            SignedRequest({**again.headers, "Host": urlsplit(ledger.url).netloc}, again.body),
            5,
        )
        sim.ishtaran.redeliver(late.id)
        sim.settle()

    assert [each.outcome for each in ledger.receiver.handled] == ["duplicate", "processed_twice"]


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
    assert accepted == {"shop", "ledger", "pricing"}


def test_the_process_announces_itself_and_ends_with_its_input(http):
    command = [sys.executable, "-m", "dashboard.simulator", "--demo"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ready = json.loads(process.stdout.readline())
        assert http.post(f"{ready['url']}/v1/auth/login", json=ready["ishtaran"]).json()["success"]
        key = {"Ocp-Apim-Subscription-Key": ready["ari"]["subscriptionKey"]}
        assert len(http.get(f"{ready['url']}/api/v1/webhooks", headers=key).json()) == 2
        rest, _ = process.communicate(timeout=10)
    assert (process.returncode, rest) == (0, b"")
