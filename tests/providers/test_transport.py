import io
import json
import socket
import threading
from types import SimpleNamespace

import pytest
import requests

from dashboard.providers.arrays import JsonArray
from dashboard.providers.errors import Unanswered, Unreachable
from dashboard.providers.ishtaran import Ishtaran
from dashboard.providers.transport import Transport

GATE = SimpleNamespace(wait=lambda: None)


def through(proxy):
    transport = Transport("Ishtaran", "http://127.0.0.1:1", GATE, Ishtaran.is_own_error)
    transport.session.proxies = {"http": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
    return transport


def test_a_reply_lost_behind_a_proxy_may_have_been_carried_out():
    def take_the_request_and_hang_up():
        with proxy.accept()[0] as client:
            client.recv(65_536)

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=take_the_request_and_hang_up).start()
        with pytest.raises(Unanswered):
            through(proxy).post("/rotate-secret", {})


def test_a_proxy_that_is_down_has_sent_nothing():
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable):
            through(proxy).post("/rotate-secret", {})


def rows(body, at_a_time):
    stream, response = io.BytesIO(body), requests.Response()
    response.raw = SimpleNamespace(read1=lambda *_, **__: stream.read(at_a_time), close=stream.close)
    return list(JsonArray(response, "Ishtaran"))


@pytest.mark.parametrize("at_a_time", [1, 2, 3, 5, 7, 1000])
def test_half_a_character_does_not_end_a_list(at_a_time):
    body = rb'["\udc00x", "\uD83D", "\ud83d\ude00", "\\udc00", ' + '"não", "'.encode() + b'\xc3", "last"]'

    assert rows(body, at_a_time) == ["?x", "?", "😀", r"\udc00", "não", "\ufffd", "last"]


@pytest.mark.parametrize("body", [b'{"items": []}', b"null", b"", b" [1, "])
def test_only_a_whole_array_is_a_list(body):
    with pytest.raises(Unanswered):
        rows(body, 1000)


TRICKY_ROWS = [{"n": 1}, {"error": "ends in },{"}, {"error": '[{"a":1},{"b":2}]'}, {"n": 2}, None, {"n": 3}]


@pytest.mark.parametrize("at_a_time", [1, 7, 30, 1000])
@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {"indent": 2}])
@pytest.mark.parametrize("more", [[], [{"tries": [{"n": 1}, {"n": 2}]}, {"n": 4}]])
def test_a_list_is_cut_only_between_its_rows(at_a_time, layout, more):
    listed = [*TRICKY_ROWS, *more]

    assert rows(json.dumps(listed, **layout).encode(), at_a_time) == listed


@pytest.mark.parametrize("ending", [b"", b',{"n":', b',{"n":oops},{"n":4},{"n":5}]'])
def test_a_broken_list_keeps_the_rows_before_the_break(ending):
    stream, response, kept = io.BytesIO(b'[{"n":1},{"n":2}' + ending), requests.Response(), []
    response.raw = SimpleNamespace(read1=lambda *_, **__: stream.read(5), close=stream.close)

    with pytest.raises(Unanswered):
        kept.extend(JsonArray(response, "Ishtaran"))

    assert kept == [{"n": 1}, {"n": 2}]
