"""No reply can keep a request waiting for ever, and a long list still arrives."""

import time

import pytest

from dashboard.ledger.policies import DEADLINE
from dashboard.mirror.connections.clients import provider_for
from dashboard.providers import metering, transport
from dashboard.providers.errors import Unanswered, Unreachable
from dashboard.simulator import Fault
from tests.support.mirror import calls

SECONDS = 0.5
TRICKLES = [Fault.TRICKLE, Fault.TRICKLE_HEADERS]


@pytest.fixture
def provider(mirror, monkeypatch):
    with provider_for(mirror.connection) as client:
        client.check()
        monkeypatch.setattr(transport, "REPLY_SECONDS", SECONDS)
        yield client


@pytest.fixture
def history(ish, shop):
    return [ish.add_delivery(shop) for _ in range(400)]


@pytest.mark.parametrize("kind", TRICKLES)
def test_a_change_whose_reply_trickles_is_unknown_and_sent_once(sim, ish, shop, provider, kind):
    sim.faults.add(kind, seconds=SECONDS / 5)

    with pytest.raises(Unanswered, match=r"did not answer within 0\.5 s"):
        provider.redeliver(ish.add_delivery(shop).id)

    assert len(calls(sim, "/redeliver")) == 1


@pytest.mark.parametrize("kind", TRICKLES)
@pytest.mark.parametrize("gzip", [False, True])
def test_a_pass_whose_list_trickles_fails(mirror, sim, ish, history, provider, kind, gzip):
    ish.gzip = gzip
    sim.faults.add(kind, "/deliveries", times=None, seconds=SECONDS / 5)

    error = str(mirror.sync()[-1].error)

    assert ("too slowly" if kind is Fault.TRICKLE else "did not answer") in error


def test_a_fast_start_earns_a_list_no_right_to_trickle(client_of, listening, monkeypatch):
    def handle(client):
        client.recv(65_536)
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n[" + b" " * 5_000_000)
        while client.send(b" "):
            time.sleep(SECONDS / 5)

    monkeypatch.setattr(transport, "REPLY_SECONDS", SECONDS)
    with pytest.raises(Unanswered, match="too slowly"):
        client_of("ishtaran", f"http://127.0.0.1:{listening(handle)}").check()


def test_a_list_on_a_slow_line_may_take_longer_than_any_other_reply(sim, shop, history, provider):
    sim.faults.add(Fault.TRICKLE, "/deliveries", seconds=SECONDS / 50, piece=1500)

    assert len(list(provider.list_deliveries(shop.id))) == len(history)


def test_even_a_steady_list_has_an_end(sim, shop, history, provider, monkeypatch):
    monkeypatch.setattr(metering, "LONGEST_LIST_SECONDS", SECONDS)
    sim.faults.add(Fault.TRICKLE, "/deliveries", seconds=SECONDS / 50, piece=1500)

    with pytest.raises(Unanswered, match="too slowly"):
        list(provider.list_deliveries(shop.id))


def test_a_slow_reader_is_not_held_against_the_provider(shop, history, provider):
    rows = provider.list_deliveries(shop.id)
    next(rows)
    time.sleep(SECONDS * 1.2)

    assert len(list(rows)) == len(history) - 1


def test_a_change_is_not_sent_after_a_sign_in_that_took_too_long(sim, ish, shop, provider, monkeypatch):
    monkeypatch.setattr(transport, "REPLY_SECONDS", 30)
    monkeypatch.setattr(transport, "LATEST_START_SECONDS", SECONDS)
    sim.advance(ish.token_seconds)
    sim.faults.add(Fault.SLOW, "/refresh", seconds=SECONDS * 1.1)

    with pytest.raises(Unreachable, match="not sent"):
        provider.redeliver(ish.add_delivery(shop).id)

    assert calls(sim, "/redeliver") == []
    assert provider.check()


def test_a_change_ends_before_the_ledger_gives_it_up():
    longest = transport.LATEST_START_SECONDS + transport.REPLY_SECONDS + transport.LONGEST_PAUSE_SECONDS

    assert longest < DEADLINE.total_seconds()


def test_a_list_costs_the_bytes_that_crossed_the_wire(ish, shop, history, provider):
    def cost():
        before = provider.http.cost.bytes
        assert len(list(provider.list_deliveries(shop.id))) == len(history)
        return provider.http.cost.bytes - before

    unpacked = sum(len(delivery.to_json()) + 1 for delivery in history)
    assert unpacked < cost() < unpacked + 500
    ish.gzip = True
    assert 16 * len(history) < cost() < unpacked / 4
