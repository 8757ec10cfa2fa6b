import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dashboard.accounts.models import ApiToken
from dashboard.core import idempotency
from dashboard.core.idempotency import UsedKey
from dashboard.monitoring.alerts import channels
from dashboard.operations.recovery.models import Job
from dashboard.simulator import Fault
from tests.support.holding import reply_held
from tests.support.listeners import Listener
from tests.support.mirror import calls
from tests.support.visitor import Visitor

NEW = {"url": "https://new.example.com/hooks"}
TOKEN = {"name": "deploy", "role": "viewer"}


def outcome(reply):
    return reply.status_code, reply.headers.get("Idempotency-Status")


def test_a_retry_gets_the_first_answer(api, mirror, dead):
    first = api("POST", "/redeliveries", {"ids": [dead[0].id], "perSecond": 5}, key="a")
    mirror.run_jobs()
    again = api("POST", "/redeliveries", {"perSecond": 5, "ids": [dead[0].id]}, key="a")

    assert (outcome(first), outcome(again)) == ((202, None), (202, "replayed"))
    assert (again.json, again.location) == (first.json, first.location)
    assert len(mirror.all(Job)) == 1


def test_a_key_is_for_one_request_of_one_token(api, admin_api, dead):
    path, body = f"/dead-letters/{dead[0].id}/dismiss", {"reason": "Paid by hand"}
    other = f"/dead-letters/{dead[1].id}/dismiss"
    api("POST", path, body, key="a")

    assert outcome(api("POST", path, {"reason": "Another"}, key="a")) == (422, "mismatch")
    assert outcome(api("POST", other, body, key="a")) == (422, "mismatch")
    assert outcome(api("POST", f"{path}?connection=Ishtaran", body, key="a")) == (422, "mismatch")
    assert outcome(admin_api("POST", other, body, key="a")) == (200, None)


@pytest.mark.engines("sqlite", "postgresql")
def test_racing_requests_act_once(app, admin_api):
    """Nothing but the key keeps a channel's test from being sent twice."""
    start = threading.Barrier(6)

    def send(key):
        with app.app_context():
            start.wait()
            headers = {"Authorization": f"Bearer {admin_api.script.token}", "Idempotency-Key": key}
            return outcome(app.test_client().post("/api/v1/channels/1/test", headers=headers))

    with Listener() as listener, ThreadPoolExecutor(6) as pool:
        admin_api.post("/channels", url=listener.url)
        for number in range(1, 4):
            outcomes = list(pool.map(send, [f"round {number}"] * 6))

            assert outcomes.count((200, None)) == 1
            assert set(outcomes) <= {(200, None), (200, "replayed"), (409, "running")}
            assert len(listener.notices) == number


@pytest.mark.engines("sqlite", "postgresql")
def test_a_retry_while_the_first_runs_is_told_to_wait(app, api, sim, ish, mirror):
    mirror.sync()

    def register():
        return api("POST", "/endpoints", NEW, key="a")

    with reply_held(app, sim, "endpoints", register) as first:
        waiting = register()

    assert (*outcome(waiting), waiting.headers["Retry-After"]) == (409, "running", "1")
    assert register().json == first.result().json
    assert len(ish.endpoints()) == 1


@pytest.mark.parametrize(("death", "at_first"), [(RuntimeError, "interrupted"), (SystemExit, "running")])
def test_a_request_that_died_never_acts_again(admin_api, sim, monkeypatch, death, at_first):
    send_test = channels.send_test

    def die(*arguments):
        send_test(*arguments)
        raise death

    monkeypatch.setattr(channels, "send_test", die)
    with Listener() as listener:
        admin_api.post("/channels", url=listener.url)
        with pytest.raises(death):
            admin_api("POST", "/channels/1/test", key="a")
        assert outcome(admin_api("POST", "/channels/1/test", key="a")) == (409, at_first)
        sim.advance(301)
        later = admin_api("POST", "/channels/1/test", key="a")

    assert outcome(later) == (409, "interrupted")
    assert "may have acted" in later.json["detail"]
    assert len(listener.notices) == 1


def test_a_refusal_before_anything_was_done_frees_the_key(api, mirror, dead):
    for path, body in [
        ("/redeliveries", {"perSecond": "fast"}),
        ("/redeliveries", {"filter": {"eventType": "settlement.executed"}}),
        ("/dismissals", {"ids": [dead[0].id], "reason": " "}),
        ("/alerts/9/acknowledge", None),
        ("/rotations", {"endpoint": "none"}),
    ]:
        assert 400 <= api("POST", path, body, key="a").status_code < 410
        assert not mirror.all(UsedKey), path

    assert outcome(api("POST", "/redeliveries", {"ids": [dead[0].id]}, key="a")) == (202, None)


def test_a_lost_reply_keeps_the_key(api, sim, shop, mirror):
    mirror.sync()
    path = f"/rotations/{api.post('/rotations', endpoint=shop.id)['id']}/rotate"
    body = {"checks": ["both", "store", "deploy"], "again": True}
    sim.faults.add(Fault.LOST, path="rotate", method="POST")

    assert outcome(api("POST", path, body, key="a")) == (502, None)
    assert outcome(api("POST", path, body, key="a")) == (502, "replayed")
    assert len(calls(sim, "rotate")) == 1


def test_an_answer_with_a_secret_is_sealed_and_soon_forgotten(admin_api, sim, mirror):
    token = admin_api("POST", "/tokens", TOKEN, key="a").json["token"]

    assert token not in str(vars(mirror.all(UsedKey)[0]))
    assert admin_api("POST", "/tokens", TOKEN, key="a").json["token"] == token
    sim.advance(601)
    assert outcome(admin_api("POST", "/tokens", TOKEN, key="a")) == (410, "forgotten")
    idempotency.drop_expired()
    assert [each.answer for each in mirror.all(UsedKey)] == [None]
    assert len(mirror.all(ApiToken, name="deploy")) == 1


def test_keys_expire_after_a_day(api, sim, mirror):
    for key in "ab":
        api("POST", "/sync", key=key)
    sim.advance(86_399)
    assert outcome(api("POST", "/sync", key="a")) == (202, "replayed")
    sim.advance(1)
    assert outcome(api("POST", "/sync", key="a")) == (202, None)
    idempotency.drop_expired()
    assert len(mirror.all(UsedKey)) == 1


def test_a_blank_or_overlong_key_is_refused(admin_api, mirror):
    for key in ("", " ", "k" * 256, "é"):
        assert admin_api("POST", "/tokens", TOKEN, key=key).status_code == 400
    assert not mirror.all(ApiToken, name="deploy")


@pytest.mark.engines("sqlite")
def test_a_restore_frees_no_key(api, sim, mirror, hookwatch, go_back, start_app, settings):
    mirror.sync()
    hookwatch("backup", "backup.db")
    first = api("POST", "/endpoints", NEW, key="a")

    assert not go_back().failed
    api.script.visitor = Visitor(start_app(settings))
    again = api("POST", "/endpoints", NEW, key="a")

    assert (outcome(again), again.json) == ((201, "replayed"), first.json)
    assert len(calls(sim, "webhook-endpoints")) == 1
