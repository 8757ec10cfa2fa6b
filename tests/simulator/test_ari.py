"""ARi's routes, signatures, retries and suspension."""

import hmac
import json
import re

import pytest

FORM = {"url": "https://app.example.com/ari", "events": ["transfer.completed"]}


@pytest.fixture
def call(sim, http):
    http.headers["Ocp-Apim-Subscription-Key"] = sim.ari.subscription_key
    return lambda method, path="", **options: http.request(
        method, f"{sim.url}/api/v1/webhooks{path}", **options
    )


@pytest.fixture
def webhook(sim, receiver):
    return sim.ari.add_webhook(FORM["url"], FORM["events"], receiver)


def test_a_call_needs_the_key_and_its_scope(sim, call):
    refused = call("GET", headers={"Ocp-Apim-Subscription-Key": "wrong"})
    assert (refused.status_code, set(refused.json())) == (401, {"error_code", "detail"})
    sim.ari.can_manage = False
    assert call("GET").status_code == 403


def test_the_secret_is_shown_at_creation_and_not_in_the_list(call):
    created = call("POST", json=FORM).json()
    assert created.pop("signing_secret").startswith("whsec_")
    assert re.fullmatch("wh_[0-9a-f]{32}", created["webhook_id"])
    assert call("GET").json() == [created]


def test_an_idempotency_key_replays_the_answer_to_the_same_request_only(sim, call):
    key = {"Idempotency-Key": "once"}
    assert call("POST", json=FORM, headers=key).json() == call("POST", json=FORM, headers=key).json()
    assert call("POST", json=FORM | {"events": ["transfer.failed"]}, headers=key).status_code == 409
    assert len(sim.ari.webhooks()) == 1


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"url": "http://app.example.com/ari"}, "VALIDATION_ERROR"),
        ({"url": "https://10.0.0.1/ari"}, "VALIDATION_ERROR"),
        ({"events": []}, "VALIDATION_ERROR"),
        ({"events": ["transfer.teleported"]}, "GW-STC-001"),
    ],
)
def test_a_bad_registration_is_refused(call, change, code):
    reply = call("POST", json=FORM | change)
    assert (reply.status_code, reply.json()["error_code"]) == (400, code)


def test_a_loopback_webhook_gets_only_its_types_signed_with_the_whole_secret(sim, call, receiver):
    secret = call("POST", json=FORM | {"url": receiver.url}).json()["signing_secret"]
    sim.ari.emit("fx.rate_changed")
    sim.ari.emit("transfer.completed")
    sim.settle()
    [got] = receiver.received
    now = int(sim.clock.now().timestamp())
    expected = hmac.new(secret.encode(), b"%d.%b" % (now, got.body), "sha256").hexdigest()
    assert got.headers["X-Webhook-Signature"] == f"t={now},v1={expected}"
    assert got.headers["X-Correlation-Id"]
    assert json.loads(got.body)["event_object_changes"] == {"status": {"from": "pending", "to": "completed"}}


def test_rotation_is_instant_and_the_retry_keeps_the_event_id(sim, call, webhook, receiver):
    secret = call("POST", f"/{webhook.id}/rotate-secret").json()["signing_secret"]
    sim.ari.emit()
    sim.settle()
    receiver.secret = secret
    sim.advance(30)
    first, second = receiver.received
    assert (first.accepted, second.accepted, webhook.consecutive_failures) == (False, True, 0)
    assert json.loads(first.body)["event_id"] == json.loads(second.body)["event_id"]
    assert first.delivery_id != second.delivery_id


def test_failures_suspend_a_webhook_and_its_events_are_lost(sim, call, webhook, receiver):
    assert call("POST", f"/{webhook.id}/reactivate").status_code == 409
    receiver.fail()
    for _ in range(4):
        sim.ari.emit()
    sim.advance(100)
    assert (call("GET").json()[0]["status"], len(receiver.received)) == ("suspended", 10)
    assert sim.ari.emit() == []

    receiver.mend()
    assert call("POST", f"/{webhook.id}/reactivate").json()["status"] == "active"
    assert webhook.consecutive_failures == 0
    [fresh] = sim.ari.emit()
    sim.advance(86400)
    assert [json.loads(got.body)["event_id"] for got in receiver.received[10:]] == [fresh.event.id]
