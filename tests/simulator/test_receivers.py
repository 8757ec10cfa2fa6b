"""The stand-ins verify and dedupe as each provider advises, whoever posts to them."""

import pytest

from dashboard.simulator.sending import post
from dashboard.simulator.signing import sign_ari, sign_ishtaran

SECRET = "whsec_one"


@pytest.fixture
def send(sim, receiver):
    receiver.secret = SECRET

    def send(sign, body, id, secret=SECRET, age=0):
        return post(receiver.url, sign(secret, int(sim.clock.now().timestamp()) - age, body, id), timeout=5)

    return send


def keys(handled):
    return [each.key for each in handled]


def test_ishtarans_events_are_deduped_on_the_delivery_id(receiver, send):
    assert [send(sign_ishtaran, b"{}", id).status for id in "aab"] == [200] * 3
    assert (keys(receiver.processed), keys(receiver.duplicates)) == (["a", "b"], ["a"])


def test_aris_events_are_deduped_on_the_event_id(receiver, send):
    for attempt in "12":
        body = f'{{"event_id":"evt_1","event_type":"transfer.failed","event_delivery_id":"{attempt}"}}'
        send(sign_ari, body.encode(), attempt)

    assert keys(receiver.processed) == keys(receiver.duplicates) == ["evt_1"]
    assert receiver.processed[0].event_type == "transfer.failed"


@pytest.mark.parametrize(("sign", "ahead"), [(sign_ishtaran, 300), (sign_ari, 60)])
def test_a_wrong_secret_or_time_is_refused_and_not_processed(receiver, send, sign, ahead):
    for wrong in ({"secret": "another"}, {"age": 301}, {"age": -ahead - 1}):
        assert send(sign, b"{}", "a", **wrong).status == 401
    assert receiver.handled == []
    assert send(sign, b"{}", "a", age=-ahead).accepted


@pytest.mark.parametrize("wire", [True, False])
def test_the_retry_after_a_lost_reply_is_dropped(sim, ish, wire):
    receiver = sim.add_receiver(wire=wire)
    ish.add_endpoint(receiver.url, receiver)
    receiver.lose_replies()
    [delivery] = ish.emit()
    sim.advance(60)

    assert delivery.attempt_count == 2
    assert keys(receiver.processed) == keys(receiver.duplicates) == [delivery.id]


def test_the_type_of_a_request_from_elsewhere_is_looked_up(ish, endpoint, receiver, send):
    receiver.secret = SECRET
    send(sign_ishtaran, b"{}", ish.add_delivery(endpoint, "refund.executed").id)

    assert [each.event_type for each in receiver.processed] == ["refund.executed"]
