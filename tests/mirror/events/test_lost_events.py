"""The events that a suspension discarded are dead letters, wherever dead letters are counted."""

import csv
import io
import json
from datetime import timedelta

import pytest

from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.endpoints.models import Suspension
from dashboard.mirror.events import losses, retention
from dashboard.mirror.events.models import Event
from dashboard.monitoring.alerts.models import Alert
from dashboard.operations.capture import actions as captures
from dashboard.operations.recovery import dismissing
from dashboard.operations.recovery.models import Purpose
from tests.support.recount import assert_counts_equal_a_recount
from tests.support.suspensions import Story
from tests.support.visitor import Script

DAY = 86_400


@pytest.fixture
def story(sim, mirror):
    return Story(sim, mirror)


@pytest.fixture
def hook(story):
    return story.add_webhook()


@pytest.fixture
def dead_letters(app):
    script = Script(app, "viewer")
    return lambda query="": script.get(f"/api/v1/dead-letters?connection=ARi{query}").json


def findings(visitor):
    return visitor.get("/?connection=ARi").texts(".finding .title")


def dismiss_all(operator, count):
    label = f"Dismiss {count} dead letters"
    preview = operator.get("/dead-letters?connection=ARi").press(f"{label}…")
    return preview.press(label, reason="Entered by hand")


def test_they_are_counted_everywhere_and_are_never_deliveries(
    app, story, hook, ari_capture, operator, hookwatch
):
    ids, script = story.lose(hook, 3), Script(app, "operator")

    rows = script.get("/api/v1/dead-letters").json["items"]
    assert {row["id"] for row in rows} == set(ids)
    assert {(row["endpointId"], row["state"], row["cause"]) for row in rows} == {
        (hook.id, "open", "while_suspended")
    }
    assert {row["id"] for row in csv.DictReader(io.StringIO(script.get("/dead-letters.csv").text))} == set(
        ids
    )
    assert {json.loads(line)["id"] for line in hookwatch("dead-letters", "--json").out.splitlines()} == set(
        ids
    )
    assert 'hookwatch_dead_letters_owed{connection="ARi"} 3.0' in script.get("/metrics").text
    assert findings(operator) == ["3 unresolved dead letters"]
    assert "They happened during or near a suspension" in operator.get("/").text
    assert len(operator.get("/dead-letters?eventType=transfer.*").texts("tbody tr")) == 3
    found = operator.get(f"/dead-letters?q={ids[0][:12].upper()}")
    assert found.texts("tbody .lead .id")[:1] == [ids[0]]
    assert len(found.texts("tbody tr")) == 1
    assert ids[0] in found.follow(ids[0]).texts("#payload pre")[0]

    for query in ("", "status=dead_letter", "cause=while_suspended", "q=suspension", f"endpoint={hook.id}"):
        assert script.get(f"/api/v1/deliveries?connection=ARi&{query}").json["items"] == []
    assert script.get(f"/api/v1/deliveries/{story.mirror.all(Chain)[0].provider_id}").status_code == 404
    assert_counts_equal_a_recount(story.mirror)


def test_a_paste_takes_their_ids_whole_or_as_lists_show_them(story, hook, ari_capture, operator):
    first, second, _third = story.lose(hook, 3)

    preview = operator.post("/jobs/paste", ids=f"{first}, {second[:12]}", purpose="dismiss")

    assert set(preview.texts("#chosen .id")) == {first, second}


def test_the_failures_that_led_to_it_are_among_them(sim, story, ari_capture, receiver, dead_letters):
    hook = sim.ari.add_webhook(events=["transfer.completed"], receiver=receiver)
    story.emit()
    sim.advance(7 * 3600)
    receiver.fail(503)
    failed = story.emit(2)
    sim.ari.exhaust(hook)
    story.sync()

    assert hook.status == "suspended"
    causes = {row["id"]: row["cause"] for row in dead_letters()["items"]}
    assert causes == dict.fromkeys(failed, "before_suspension")


def test_an_event_from_before_the_endpoint_was_made_is_not(story, ari_capture, dead_letters):
    story.emit()
    ids = story.lose(story.add_webhook(), 1)

    assert [row["id"] for row in dead_letters()["items"]] == ids


def test_one_event_lost_at_two_endpoints_is_two_dead_letters(
    story, hook, ari_capture, operator, dead_letters
):
    other = story.add_webhook("ledger")
    story.suspend(hook, other)
    [event_id] = story.emit()
    assert [row["id"] for row in dead_letters()["items"]] == [event_id, event_id]

    button = operator.get(f"/dead-letters?endpoint={other.id}").soup.select_one("[data-open=dismiss]")
    operator.post(button["data-action"], reason="Not needed", seen=button["data-seen"])
    assert [row["endpointId"] for row in dead_letters()["items"]] == [hook.id]
    operator.get("/dead-letters?state=dismissed").press("Undo")
    assert len(dead_letters()["items"]) == 2


def test_an_event_in_two_windows_counts_once_under_the_first(story, hook, ari_capture, viewer, dead_letters):
    [first] = story.lose(hook, 1)
    [between] = story.emit()
    [second] = story.lose(hook, 1)

    def causes(number):
        return {row["id"]: row["cause"] for row in dead_letters(f"&suspension={number}")["items"]}

    assert causes(1) == {first: "while_suspended"}
    assert causes(2) == {between: "before_suspension", second: "while_suspended"}
    assert "1 event of another suspension is unresolved" in viewer.get("/suspensions/2").text
    assert viewer.get("/dead-letters?suspension=two").status == 400


def test_a_suspension_stored_by_an_earlier_release_is_recorded_before_payloads_expire(
    monkeypatch, story, hook, ari_capture, viewer, dead_letters
):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(losses, "record", lambda connection: None)
        ids = story.lose(hook, 5)
    assert findings(viewer) == ["Hookwatch is listing what treasury.example.com/ari missed"]
    assert "missing from this list" in dead_letters()["warnings"][0]

    story.sim.advance(40 * DAY)
    monkeypatch.setattr(losses, "BATCH", 2)
    retention.drop_expired()

    assert {chain.public_id for chain in story.mirror.all(Chain)} == set(ids)
    assert len(story.mirror.all(Event)) == 5
    assert story.mirror.all(Suspension)[0].blind_spots == {"expired": []}
    assert story.alerts() == {"owed": "5 unresolved dead letters at treasury.example.com/ari"}


def test_a_payload_is_kept_while_unresolved_and_its_row_outlives_it(story, hook, ari_capture, operator):
    story.lose(hook, 1)
    story.lose(hook, 1)
    dismiss_all(operator, 2)
    operator.get("/dead-letters?state=dismissed").press("Undo")
    story.sim.advance(40 * DAY)
    retention.drop_expired()
    story.sync()
    assert len(story.mirror.all(Event)) == 1

    operator.sign_in("operator@example.com")
    queue = operator.get("/dead-letters?state=dismissed")
    assert "no longer has this payload" in queue.follow(queue.texts("tbody .id")[0]).text
    queue.press("Undo")
    assert "2 unresolved dead letters" in findings(operator)
    assert story.mirror.all(Suspension)[0].blind_spots == {}


def test_the_alert_outlasts_reactivation_and_its_end_counts_the_dismissed(story, hook, ari_capture, operator):
    story.suspend(hook)
    story.emit(2)
    assert story.alerts() == {"suspended": "treasury.example.com/ari is suspended"}

    flow = (
        operator.get("/?connection=ARi").follow("treasury.example.com/ari is suspended").press("Reactivate")
    )
    assert flow.texts(".checklist .current h2") == ["Replay what it missed"]
    assert story.alerts() == {
        "suspended": "treasury.example.com/ari was suspended, and has 2 unresolved dead letters"
    }

    story.suspend(hook)
    story.alerts()
    [alert] = story.mirror.all(Alert, rule="suspended")
    assert "It has been suspended again." in operator.get(f"/alerts/{alert.id}").text

    story.reactivate(hook)
    dismiss_all(operator, 2)
    assert story.alerts() == {}
    assert str(alert.resolution).endswith("2 dead letters were dismissed rather than delivered.")
    for url in ("/", "/dead-letters?connection=ARi"):
        assert "2 dead letters on ARi were dismissed rather than delivered" in operator.get(url).text


def test_with_capture_off_one_item_is_closed_by_hand(sim, story, hook, operator, viewer, dead_letters):
    sim.advance(7 * 3600)
    story.sync()
    story.suspend(hook)
    story.alerts()
    suspended = operator.get("/suspensions/1")
    assert "Mark as reconciled" not in suspended.buttons

    page = suspended.press("Reactivate")
    title = "A suspension of treasury.example.com/ari must be reconciled by hand"
    assert findings(viewer) == [title]
    assert story.alerts() == {"suspended": title}
    assert "/suspensions/1" in dead_letters()["warnings"][0]
    assert "This list may lack events" in viewer.get("/dead-letters").text
    [suspension] = story.mirror.all(Suspension)
    assert [each["title"] for each in page.soup.select("#window time")] == [
        f"{moment:%Y-%m-%d %H:%M:%S} UTC"
        for moment in (
            suspension.began_after - timedelta(hours=6),
            suspension.ended_by + timedelta(seconds=2),
        )
    ]

    assert "Give a reason" in page.press("Mark as reconciled", note=" ").refusal
    assert viewer.post("/suspensions/1/reconcile", note="Fine").status == 403
    closed = page.press("Mark as reconciled", note="Entered 3 transfers")
    assert "has changed since" in page.press("Mark as reconciled", note="From an old tab").refusal
    story.sync()
    assert closed.texts("#reconciled")[0].endswith("Entered 3 transfers")
    assert (findings(viewer), story.alerts(), dead_letters().get("warnings")) == ([], {}, None)

    closed.press("Reopen")
    assert findings(viewer) == [title]


def test_an_item_to_reconcile_withholds_the_all_clear_of_the_queue(shop, story, hook, ish, viewer):
    ish.emit()
    story.sync()
    assert viewer.get("/dead-letters").texts(".all-clear")

    story.suspend(hook)
    story.reactivate(hook)
    assert not viewer.get("/dead-letters").texts(".all-clear")


def test_an_all_clear_says_how_many_were_dismissed(app, sim, mirror, ish, shop, hook, operator):
    ish.add_delivery(shop)
    ish.add_delivery(shop)
    sim.advance(5)
    ish.emit()
    mirror.sync()
    dismissing.dismiss_all(mirror.preview(Purpose.DISMISS), "Entered by hand", "operator@example.com")

    for url in ("/", "/dead-letters"):
        [good_news] = operator.get(url).texts(".all-clear")
        assert "2 dead letters on Ishtaran were dismissed rather than delivered." in good_news
    metrics = Script(app, "viewer").get("/metrics").text
    assert 'hookwatch_dead_letters_dismissed{connection="Ishtaran"} 2.0' in metrics


def test_capture_that_began_late_gives_both_its_events_and_an_item(served, story, hook, viewer):
    story.suspend(hook)
    captures.turn_on(connections.named("ARi"), ["transfer.completed"], "admin@example.com")
    story.emit(2)
    story.reactivate(hook)

    assert findings(viewer) == [
        "2 unresolved dead letters",
        "A suspension of treasury.example.com/ari must be reconciled by hand",
    ]
    assert "on for only part of this suspension" in viewer.get("/suspensions/1").text


def test_later_trouble_with_capture_does_not_reopen_a_suspension(sim, story, hook, ari_capture):
    story.lose(hook, 1)
    sim.advance(3600)
    story.sync()
    sim.ari.rotate(ari_capture)
    story.emit()
    sim.advance(600)
    story.sync()

    assert story.mirror.all(Suspension)[0].blind_spots == {}
