"""Signed deliveries, their retries, and the dispatcher that makes them."""

import socket
import threading
from datetime import timedelta

import pytest
from ishtaran.webhook.webhook_signature_verifier import verify_webhook_signature
from werkzeug import Response

from dashboard.simulator import SimClock, Simulator
from dashboard.simulator.signing import digest
from tests.support.waiting import wait_until


def test_the_published_signature_vector():
    expected = "6a939b0c71853d606167625a15168ee9188c6a511c773ef4f42d307f3849e50f"
    assert digest("topsecret", 1700000000, b'{"a":1}') == expected


@pytest.mark.parametrize("wire", [True, False])
def test_the_sdk_verifies_what_a_receiver_gets(sim, ish, wire):
    receiver = sim.add_receiver(wire=wire)
    endpoint = ish.add_endpoint(receiver=receiver)
    [delivery] = ish.emit("deposit.rejected")
    sim.settle()
    [got] = receiver.received
    signature, timestamp = got.headers["X-Webhook-Signature"], got.headers["X-Webhook-Timestamp"]
    assert verify_webhook_signature(got.body.decode(), signature, timestamp, endpoint.secret)
    assert (got.delivery_id, got.accepted, delivery.status) == (delivery.id, True, 2)


def test_each_endpoint_gets_the_same_body_under_its_own_id(sim, ish, endpoint, receiver):
    other = sim.add_receiver("ledger")
    ish.add_endpoint("https://ledger.example.com/", other)
    first, second = ish.emit()
    sim.settle()
    assert receiver.received[0].body == other.received[0].body
    assert first.id != second.id
    assert timedelta(0) < second.created_at - first.created_at < timedelta(milliseconds=10)


def test_waits_double_with_jitter_until_the_tenth_failure(sim, ish, endpoint, receiver):
    receiver.fail(503)
    [delivery] = ish.emit()
    sim.settle()
    ratios = []
    while delivery.status == 3:
        wait = (delivery.next_attempt_at - delivery.last_attempt_at).total_seconds()
        ratios.append(wait / (30 * 2 ** (delivery.attempt_count - 1)))
        sim.advance(wait)
    assert len(set(ratios)) == 9
    assert all(0.8 <= ratio <= 1.2 for ratio in ratios)
    assert (delivery.status, delivery.attempt_count, delivery.next_attempt_at) == (4, 10, None)


def test_one_long_advance_makes_each_attempt_at_its_own_time(sim, ish, endpoint, receiver):
    receiver.fail()
    [delivery] = ish.emit()
    sim.advance(86400)
    assert timedelta(hours=3.4) < delivery.last_attempt_at - delivery.created_at < timedelta(hours=5.2)
    assert sim.clock.now() - delivery.created_at == timedelta(days=1)
    assert len(receiver.received) == 10


@pytest.mark.parametrize(
    ("failure", "text", "arrived"),
    [
        ({"mode": 503}, "503 (Service Unavailable)", 1),
        ({"mode": 404}, "respondeu com HTTP 404", 1),
        ({"mode": "timeout"}, "HttpClient.Timeout", 1),
        ({"mode": "refused"}, "Connection refused (shop.example.com:443)", 0),
        ({"mode": "dns"}, "Name or service not known", 0),
        ({"mode": "tls"}, "SSL connection", 0),
        ({"error": "<b>{boom}</b>"}, "<b>{boom}</b>", 0),
    ],
)
def test_a_failure_is_worded_and_mending_ends_it(sim, ish, endpoint, receiver, failure, text, arrived):
    receiver.fail(**failure)
    [delivery] = ish.emit()
    sim.settle()
    assert text in delivery.last_error
    assert len(receiver.received) == arrived
    receiver.mend()
    sim.advance(36)
    assert (delivery.status, delivery.attempt_count) == (2, 2)


def test_a_receiver_can_break_after_some_successes(sim, ish, endpoint, receiver):
    receiver.fail_after(2, "refused")
    deliveries = [ish.emit()[0] for _ in range(3)]
    sim.settle()
    assert [delivery.status for delivery in deliveries] == [2, 2, 3]


def test_rotation_fails_deliveries_until_the_receiver_has_the_new_secret(sim, ish, endpoint, receiver):
    secret = ish.rotate(endpoint)
    [delivery] = ish.emit()
    sim.settle()
    assert "401" in delivery.last_error
    receiver.secret = secret
    sim.advance(36)
    assert delivery.status == 2


def test_planted_rows_fit_their_status_and_waiting_ones_go_on(sim, ish, endpoint):
    dead, retrying = ish.add_delivery(endpoint), ish.add_delivery(endpoint, status=3, attempt_count=4)
    assert (dead.attempt_count, sim.clock.now() - dead.created_at) == (10, timedelta(hours=5))
    sim.advance(239)
    assert retrying.status == 3
    sim.advance(1)
    assert (retrying.status, retrying.attempt_count, dead.status) == (2, 5, 4)


def test_a_public_url_is_never_looked_up(sim, ish, monkeypatch):
    looked_up = []

    def loopback_only(host, port, *args, **options):
        looked_up.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", int(sim.url.rpartition(":")[2])))]

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    ish.add_endpoint("https://app.example.com/hooks")
    [delivery] = ish.emit()
    sim.settle()
    assert (delivery.status, looked_up) == (2, ["127.0.0.1"])


def test_a_redirect_or_a_closed_port_is_a_failure(sim, ish, receiver, serve, closed_url):
    ish.add_endpoint(serve(lambda request: Response(status=307, headers={"Location": receiver.url})))
    ish.add_endpoint(closed_url)
    redirected, refused = ish.emit()
    sim.settle()
    assert "307" in redirected.last_error
    assert "Connection refused" in refused.last_error
    assert receiver.received == []


def test_a_slow_receiver_holds_up_no_other(sim, ish, receiver, serve):
    release = threading.Event()
    ish.add_endpoint(serve(lambda request: Response(status=200 if release.wait(10) else 500)))
    ish.add_endpoint(receiver=receiver)
    sim.auto = True
    slow, quick = ish.emit()
    wait_until(lambda: (slow.status, quick.status) == (1, 2))
    release.set()
    sim.settle()
    assert slow.status == 2


def test_moving_a_frozen_clock_wakes_the_dispatcher(sim, ish, endpoint):
    sim.auto = True
    delivery = ish.add_delivery(endpoint, status=3)
    sim.clock.advance(30)
    wait_until(lambda: delivery.status == 2)
    assert delivery.last_attempt_at == sim.clock.now()


def test_a_fast_clock_runs_the_whole_schedule_unattended():
    with Simulator(clock=SimClock(speed=200_000)) as sim:
        receiver = sim.add_receiver()
        receiver.fail()
        sim.ishtaran.add_endpoint(receiver=receiver)
        [delivery] = sim.ishtaran.emit()
        wait_until(lambda: delivery.status == 4)
    assert len(receiver.received) == 10
