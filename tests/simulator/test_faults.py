"""Each fault spoils the reply in its own way, and performs the call or not."""

import socket
import zlib
from urllib.parse import urlsplit

import pytest
import requests
from urllib3.exceptions import ProtocolError

from dashboard.simulator import Call, Fault
from tests.support.waiting import wait_until


@pytest.fixture
def redeliver(api, ish, endpoint):
    path = f"/v1/webhook-deliveries/{ish.add_delivery(endpoint).id}/redeliver"
    return lambda **options: api("POST", path, allow_redirects=False, **options)


@pytest.mark.parametrize(
    ("kind", "status", "performed"),
    [
        (Fault.RATE_LIMIT, 429, False),
        (Fault.ERROR, 503, False),
        (Fault.ERROR_AFTER, 503, True),
        (Fault.HTML, 200, False),
        (Fault.GATEWAY, 502, False),
        (Fault.REDIRECT, 302, False),
    ],
)
def test_a_spoiled_reply(sim, ish, redeliver, kind, status, performed):
    sim.faults.add(kind)
    reply = redeliver()
    assert (reply.status_code, len(ish.deliveries())) == (status, 1 + performed)
    assert "webhookDeliveryId" not in reply.text
    assert "webhookDeliveryId" in redeliver().json()


@pytest.mark.parametrize(
    ("kind", "performed"), [(Fault.CUT, True), (Fault.LOST, True), (Fault.DROPPED, False)]
)
def test_a_broken_connection(sim, ish, redeliver, kind, performed):
    sim.faults.add(kind)
    with pytest.raises((requests.ConnectionError, requests.exceptions.ChunkedEncodingError)):
        redeliver()
    assert len(ish.deliveries()) == 1 + performed


def test_a_rate_limit_says_how_long_to_wait(sim, redeliver):
    sim.faults.add(Fault.RATE_LIMIT, seconds=7)
    reply = redeliver()
    assert (reply.headers["Retry-After"], reply.json()["code"]) == ("7", "RATE_LIMITED")


@pytest.mark.parametrize(("status", "seconds", "header"), [(403, None, None), (403, 9, "9"), (503, 9, "9")])
def test_a_gateway_answers_with_a_page(sim, redeliver, status, seconds, header):
    sim.faults.add(Fault.GATEWAY, status=status, seconds=seconds)
    reply = redeliver()
    assert (reply.status_code, reply.headers.get("Retry-After")) == (status, header)
    assert reply.text.startswith("<!DOCTYPE html>")


def test_a_trickled_body_comes_a_piece_at_a_time(sim, redeliver):
    sim.faults.add(Fault.TRICKLE, seconds=60, piece=5)
    assert redeliver(stream=True).raw.read1(100) == b'{"web'


def test_trickled_headers_come_a_piece_at_a_time(sim):
    sim.faults.add(Fault.TRICKLE_HEADERS, path="", seconds=60, piece=4)
    with socket.create_connection(("127.0.0.1", urlsplit(sim.url).port)) as link:
        link.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert link.recv(100) == b"HTTP"


@pytest.mark.parametrize("kind", [Fault.TRICKLE, Fault.TRICKLE_HEADERS])
def test_a_trickled_reply_is_whole_in_the_end(sim, ish, redeliver, kind):
    sim.faults.add(kind)
    assert redeliver().json() == {"webhookDeliveryId": ish.deliveries()[1].id}


def test_a_slow_call_is_performed_after_the_client_gave_up(sim, ish, redeliver):
    sim.faults.add(Fault.SLOW, seconds=0.5)
    with pytest.raises(requests.Timeout):
        redeliver(timeout=(5, 0.02))
    wait_until(lambda: len(ish.deliveries()) == 2)


@pytest.mark.parametrize("gzip", [False, True])
@pytest.mark.parametrize(("after_rows", "whole"), [(None, 5), (3, 3), (0, 0), (99, 10)])
def test_a_cut_list_brings_its_first_rows(sim, ish, endpoint, api, gzip, after_rows, whole):
    ish.gzip = gzip
    for _ in range(10):
        ish.add_delivery(endpoint)
    sim.faults.add(Fault.CUT, path="/deliveries", after_rows=after_rows)
    reply = api("GET", f"/v1/webhook-endpoints/{endpoint.id}/deliveries", stream=True)
    chunks = []
    with pytest.raises(ProtocolError):
        chunks.extend(reply.raw.stream(decode_content=False))
    body = zlib.decompressobj(wbits=31).decompress(b"".join(chunks)) if gzip else b"".join(chunks)
    assert body.count(b"}") == whole


def test_a_rule_covers_only_its_method_and_query_until_cleared(sim, endpoint, api):
    path = f"/v1/webhook-endpoints/{endpoint.id}/deliveries"
    sim.faults.add(Fault.ERROR, path="", method="POST")
    sim.faults.add(Fault.ERROR, path=r"\?status=", times=None, status=500)
    queries = ["", "?status=Pending", "?status=Retrying"]
    assert [api("GET", path + query).status_code for query in queries] == [200, 500, 500]
    sim.faults.clear()
    assert api("GET", f"{path}?status=Pending").ok
    assert sim.calls[1:] == [
        Call("GET", path, f"status={name}") for name in ("Pending", "Retrying", "Pending")
    ]


def test_a_rate_spoils_about_that_share(sim, redeliver):
    sim.faults.add(Fault.ERROR, times=None, rate=0.25)
    assert 15 <= sum(not redeliver().ok for _ in range(100)) <= 35
