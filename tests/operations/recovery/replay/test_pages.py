"""Replaying in the browser."""

import pytest
import sqlalchemy as sa

from dashboard.audit.models import Entry
from dashboard.core.database import db
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events.models import Event
from dashboard.operations.recovery.models import Job
from dashboard.simulator.simulator import REPLIES


@pytest.fixture
def choose(operator, shop):
    return lambda **fields: operator.post(f"/jobs/matching?endpoint={shop.id}", purpose="replay", **fields)


@pytest.fixture
def moved(ish, shop, mirror, outage, add_endpoint):
    """Two dead letters of an inactive endpoint, and the endpoint that took its place."""
    dead, new = outage(2), add_endpoint()
    ish.deactivate(shop)
    mirror.sync()
    return dead, new


def test_an_inactive_endpoints_dead_letters_are_offered_a_replay_and_show_who_sent_it(
    mirror, operator, viewer, moved
):
    dead, new = moved
    queue = operator.get("/dead-letters")
    assert "A replay is Hookwatch sending its own captured copy" in queue.text
    assert "Redeliver" not in queue.buttons

    asking = queue.press("Replay 2 dead letters…")
    assert asking.texts("h1") == ["Replay to which endpoint?"]
    job = asking.press("Preview the replay", target=new.id).press(
        "Replay 2 events", secret=f" {new.secret}\n"
    )
    assert viewer.get("/dead-letters").texts("tbody .state .badge") == ["Replaying"] * 2
    mirror.run_jobs()

    assert "All delivered" in operator.get(job.url).texts("h1")[0]
    assert "Replayed by operator@example.com." in viewer.get("/dead-letters?state=recovered").text
    [record] = viewer.get(f"/deliveries/{dead[0].id}").texts("#replays li")
    assert all(
        told in record for told in ("operator@example.com", "HTTP 200", new.url.removeprefix("http://"))
    )
    assert "200" in operator.get(f"{job.url}.csv").html


def test_a_wrong_secret_stops_at_the_canary_and_another_lets_the_job_go_on(
    mirror, shop, receiver, outage, choose, operator, viewer, states, caplog, monkeypatch
):
    monkeypatch.setitem(REPLIES, 401, b"<b>Bad signature</b>")
    dead = outage(3)
    job = choose().press("Replay 3 events", secret="the-wrong-one")
    mirror.run_jobs()

    paused = operator.get(job.url)
    assert len(receiver.received) == 1
    assert "The signing secret is probably wrong." in paused.texts("#paused")[0]
    assert paused.texts("#last-reply code") == ["<b>Bad signature</b>"]
    assert "Bad signature" not in viewer.get(job.url).html
    assert "the-wrong-one" not in mirror.all(Job)[0].secret

    paused.press("Try another canary", secret=shop.secret)
    mirror.run_jobs()

    assert (len(receiver.processed), set(states(dead))) == (3, {"recovered"})
    kept = paused.html + caplog.text + "".join(str(each.detail) for each in mirror.all(Entry))
    assert shop.secret not in kept
    assert "the-wrong-one" not in kept
    assert "is done" in paused.press("Try another canary", secret="from an old tab").refusal
    assert mirror.all(Job)[0].secret is None


def test_the_preview_names_what_it_cannot_send_and_those_stay_in_the_queue(
    sim, ish, shop, mirror, outage, choose, catch_up, states, operator
):
    before_capture = ish.add_delivery(shop)
    expired = outage(1)[0]
    with transaction():
        db.session.execute(sa.delete(Event))
    sim.advance(31 * 86_400)
    sendable = outage(1)[0]
    never_captured = ish.add_delivery(shop, "refund.executed", created_at=sim.clock.now())
    catch_up()
    operator.sign_in("operator@example.com")

    page = choose()

    assert sorted(page.texts("#left-out tbody td")[1::2]) == [
        "Capture was off at the time, so Hookwatch has no copy of the event.",
        "Its payload has expired.",
        "No captured event matches it.",
    ]
    assert set(page.texts("#left-out tbody td")[::2]) == {before_capture.id, expired.id, never_captured.id}
    assert "cannot send without it" in page.text
    assert page.texts("#ids")[0].startswith("1 event is sent with the id of the delivery that missed it")
    assert "secret is missing" in page.press("Replay 1 event", secret=" ").refusal
    job = page.press("Replay 1 event", secret=shop.secret)
    mirror.run_jobs()
    assert states([before_capture, expired, never_captured, sendable]) == ["open"] * 3 + ["recovered"]
    assert "Done, with problems" in job.visitor.get(job.url).text


def test_a_payload_that_expires_after_the_preview_is_skipped(mirror, shop, outage, choose, states):
    dead = outage(1)
    page = choose()
    with transaction():
        db.session.execute(sa.delete(Event))

    job = page.press("Replay 1 event", secret=shop.secret)

    assert "Its payload has expired." in job.texts("#items li")[0]
    assert states(dead) == ["open"]


def test_a_refused_host_is_named_in_the_preview_and_nothing_starts(
    ish, mirror, outage, choose, states, operator
):
    dead, unlisted = outage(1), ish.add_endpoint("https://app.localhost/hooks")
    mirror.sync()

    page = choose(target=unlisted.id)

    assert "add the host to HOOKWATCH_REPLAY_HOSTS" in page.texts("#host")[0]
    assert "Replay 1 event" not in page.buttons
    [job] = mirror.all(Job)
    posted = operator.post(f"/replays/{job.id}/start", secret=unlisted.secret, per_second="5")
    assert "app.localhost" in posted.refusal
    assert (states(dead), mirror.all(Job)[0].secret) == (["open"], None)


def test_a_preview_can_start_once_its_host_is_listed(app, settings, shop, outage, choose):
    outage(1)
    app.extensions["settings"] = settings.model_copy(update={"replay_hosts": ""})
    still_refused = choose().press("Check the host again")
    assert still_refused.texts("#host")

    app.extensions["settings"] = settings
    allowed = still_refused.press("Check the host again")

    assert (allowed.texts("#host"), "Replay 1 event" in allowed.buttons) == ([], True)


def test_the_target_is_an_active_endpoint_of_the_same_connection(sim, mirror, shop, capture, moved, choose):
    other_connection = sim.ari.add_webhook()
    mirror.sync()

    for target in (shop, capture, other_connection):
        assert "must be the id of an active endpoint" in choose(target=target.id).text
    assert choose(target="http://127.0.0.1/hooks").status == 404


def test_watch_only_forbids_it(mirror, shop, receiver, outage, choose, operator):
    outage(2)
    running = choose().press("Replay 2 events", secret=shop.secret)
    with transaction():
        db.session.execute(sa.update(Connection).values(watch_only=True))
    mirror.run_jobs()

    assert receiver.received == []
    assert "It cannot be resumed." in operator.get(running.url).text
    assert not [each for each in operator.get("/dead-letters").buttons if "Replay" in each]


def test_an_unconfirmed_replay_is_decided_from_its_row(
    mirror, shop, receiver, outage, replay, operator, states
):
    dead = outage(1)
    receiver.lose_replies()
    replay()

    preview = operator.get("/dead-letters").follow("Decide…").press("Replay again…")
    assert "Every event is uncertain" in preview.press("Replay 1 uncertain event", secret=shop.secret).refusal
    preview.press("Replay 1 uncertain event", secret=shop.secret, include_uncertain="y")
    mirror.run_jobs()

    assert (states(dead), len(receiver.processed), len(receiver.duplicates)) == (["recovered"], 1, 1)


def test_cancelled_deliveries_are_offered_a_replay_from_their_list_and_their_page(
    ish, shop, mirror, receiver, emit, add_endpoint, catch_up, operator
):
    receiver.fail(503)
    cancelled = emit(2)
    ish.deactivate(shop)
    new = add_endpoint()
    catch_up()

    asking = operator.get(f"/deliveries/{cancelled[0].id}").press("Replay…")
    asking.press("Preview the replay", target=new.id).press("Replay 1 event", secret=new.secret)
    mirror.run_jobs()
    page = operator.get(f"/deliveries/{cancelled[0].id}")
    assert "Replayed by operator@example.com." in page.text
    assert "Replay…" not in page.buttons

    asking = operator.get("/deliveries?status=cancelled").press("Replay cancelled deliveries…")
    assert asking.press("Preview the replay", target=new.id).texts("h1") == ["Replay 1 event?"]


def test_single_events_are_sent_only_where_they_are_missing(mirror, shop, emit, outage, operator, states):
    emit(1)
    dead = outage(1)
    ids = [each.provider_id for each in mirror.all(Event)]

    page = operator.post("/replays/events", event=ids, endpoint=shop.id)
    assert page.texts("#left-out tbody td") == [ids[0], "The provider has delivered it."]
    page.press("Replay 1 event", secret=shop.secret)
    mirror.run_jobs()

    assert states(dead) == ["recovered"]
    assert "HTTP 200" in operator.get(f"/events/{ids[1]}").texts("#replays li")[0]
