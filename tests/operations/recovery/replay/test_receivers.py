"""Receivers that share no code with Hookwatch or its simulator accept what a replay sends."""

import hashlib
import hmac
import json
import time

import pytest
from ishtaran.webhook.webhook_signature_verifier import verify_webhook_signature
from werkzeug import Response

from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.replays.models import Replay
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import brake, outcomes
from tests.support.mirror import ACTOR


@pytest.fixture
def sims_time(sim, monkeypatch):
    """A receiver checks a timestamp by its own clock, and the simulator's has run ahead."""
    return lambda: monkeypatch.setattr(time, "time", lambda: sim.clock.now().timestamp())


@pytest.fixture
def app_at(ish, mirror, serve):
    """Registers a new endpoint, which this view answers for."""

    def register(view):
        endpoint = ish.add_endpoint(serve(view))
        mirror.sync()
        return endpoint

    return register


def test_one_built_on_the_official_sdk_verifies_each_and_looks_up_its_type(
    sdk,
    outage,
    app_at,
    replay,
    states,
    sims_time,
):
    def view(request):
        signature, timestamp = request.headers["X-Webhook-Signature"], request.headers["X-Webhook-Timestamp"]
        if not verify_webhook_signature(request.get_data(as_text=True), signature, timestamp, new.secret):
            return Response(status=401)
        delivery = sdk.webhook_deliveries.get(request.headers["X-Webhook-Delivery-Id"])
        got.append((delivery.event_type, request.get_data()))
        return Response(status=204)

    dead, got = outage(2) + outage(3, gap=0.01), []
    new = app_at(view)
    sims_time()

    replay(to=new)

    assert got == [("settlement.executed", each.event.body) for each in dead]
    assert set(states(dead)) == {"recovered"}


def test_one_built_from_aris_published_rules_accepts_each_lost_event(
    sim,
    mirror,
    serve,
    ari_capture,
    catch_up,
    replay,
):
    def view(request):
        parts = dict(part.split("=", 1) for part in request.headers["X-Webhook-Signature"].split(","))
        signed = parts["t"].encode() + b"." + request.get_data()
        expected = hmac.new(hook.secret.encode(), signed, hashlib.sha256).hexdigest()
        age = sim.clock.now().timestamp() - int(parts["t"])
        if not (hmac.compare_digest(expected, parts["v1"]) and -60 <= age <= 300):
            return Response(status=401)
        stored.setdefault(json.loads(request.get_data())["event_id"], request.headers["X-Correlation-Id"])
        return Response(status=200)

    stored = {}
    hook = sim.ari.add_webhook(serve(view), ["transfer.completed"])
    catch_up()
    got_anyway = sim.ari.emit()[0].event
    catch_up()
    sim.ari.suspend(hook)
    catch_up()
    lost = [sim.ari.emit()[0].event for _ in range(3)]
    catch_up(3600)
    sim.ari.reactivate(hook)
    catch_up()

    job = replay(source=hook)

    assert (job.total, set(stored)) == (4, {each.id for each in (got_anyway, *lost)})
    assert {chain.state for chain in mirror.all(Chain)} == {"recovered"}


def test_its_status_time_and_the_start_of_its_reply_are_kept_without_the_secret(
    mirror, outage, app_at, replay
):
    outage(1)
    new = app_at(lambda _request: Response(f"\x1b[2Jsaved with {new.secret}\n" + "x" * 5000, 202))

    replay(to=new)

    [record] = mirror.all(Replay)
    assert (record.status, len(record.reply)) == (202, 500)
    assert record.reply.startswith("[2Jsaved with … xxx")
    assert record.took_ms >= 0


def test_a_receiver_that_starts_to_refuse_trips_the_brake_and_loses_nothing(receiver, outage, replay, states):
    dead = outage(brake.WINDOW + 12, gap=0.01)
    receiver.fail_after(2, 422)

    job = replay()
    assert job.halt == "brake"
    assert len(receiver.received) <= 2 + brake.TOLERANCE + brake.WINDOW
    jobs.cancel(job, ACTOR)
    receiver.mend()
    replay()

    assert (len(receiver.processed), set(states(dead))) == (len(dead), {"recovered"})


def test_a_canary_that_is_refused_for_its_own_sake_makes_way_for_another(mirror, outage, app_at, replay):
    dead = outage(3)
    new = app_at(lambda request: Response(status=422 if request.get_data() == dead[0].event.body else 200))
    job = replay(to=new)
    assert (job.halt, "secret" in str(job.note)) == ("canary", False)

    jobs.resume(job, ACTOR)
    mirror.run_jobs()

    assert outcomes.progress(job).counts == {"recovered": 2, "refused": 1}


def test_a_receiver_that_asks_for_a_wait_gets_it(sim, mirror, outage, app_at, replay):
    answers = [
        Response(status=200),
        Response(status=200),
        Response(status=429, headers={"Retry-After": "30"}),
    ]
    outage(2)
    job = replay(to=app_at(lambda _request: answers.pop()))
    mirror.run_jobs()
    assert (len(answers), outcomes.progress(job).outcome) == (2, "waiting")

    sim.advance(31)
    mirror.run_jobs()

    assert outcomes.progress(job).outcome == "delivered"
