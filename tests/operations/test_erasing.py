"""An admin erases the payloads that hold an id, and nothing brings them back or passes for resolved."""

from urllib.parse import urlsplit

import pytest

from dashboard.core import clock
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.events.models import Event
from dashboard.mirror.payments import actions as payments
from dashboard.mirror.payments.models import StoredFacts
from dashboard.monitoring.incidents.models import Incident
from dashboard.monitoring.incidents.periodic_tasks import PERIODIC_TASKS
from dashboard.operations import erasing
from dashboard.providers.ishtaran import Ishtaran
from tests.operations.recovery.replay.conftest import *  # noqa: F403
from tests.support.mirror import ACTOR
from tests.support.stored_files import found_in_files
from tests.support.suspensions import Story
from tests.support.visitor import Script, Visitor


def id_in(delivery):
    return delivery.event.payload["SettlementId"]


def bodies(mirror):
    return [each.body for each in mirror.all(Event) if each.body]


@pytest.mark.engines("sqlite", "postgresql")
def test_the_page_previews_and_erases_and_keeps_no_trace_of_the_id(app, settings, mirror, admin, outage):
    erased, kept = outage(2)
    payments.catch_up(mirror.connection)

    preview = admin.get("/erase").press("Preview", id=f' "{id_in(erased).upper()}" ')
    assert "1 unresolved dead letter may need" in preview.text
    assert (preview.url, len(bodies(mirror))) == ("/erase", 2)
    preview.press("Erase 1 payload")

    assert bodies(mirror) == [kept.event.body]
    assert [each.resource_id for each in mirror.all(StoredFacts)] == [id_in(kept)]
    assert admin.get(f"/events?q={erased.event.payload['TransactionId']}").texts("tr[data-row]") == []
    assert "An admin erased this payload." in admin.get(f"/deliveries/{erased.id}").text
    copy = admin.get(f"/events/{mirror.all(Event)[0].provider_id}")
    assert "An admin erased this payload." in copy.text
    assert "Replay…" not in copy.text
    script = Script(app, "support")
    feed = script.get("/api/v1/event-feed?connection=Ishtaran&since=2000-01-01T00:00:00Z")
    assert len(feed.json["items"]) == 1
    raw = script.get(f"/api/v1/events/{mirror.all(Event)[0].provider_id}/raw")
    assert (raw.status_code, raw.json["detail"]) == (404, "An admin erased this payload.")
    assert "No stored payload holds that id" in preview.press("Erase 1 payload").refusal
    assert [str(each.detail) for each in mirror.audit("payload.erase")] == ["1 payload that held one id"]
    assert found_in_files(settings, {id_in(erased)}) == set()


def test_only_an_admin_erases_and_only_what_they_saw_by_its_whole_id(
    ish, mirror, admin, operator, outage, catch_up
):
    [dead] = outage(1)
    assert operator.post("/erase/confirm", id=id_in(dead)).status == 403
    assert "Give the whole id" in admin.get("/erase").press("Preview", id=id_in(dead)[:8]).refusal
    old_tab = admin.get("/erase").press("Preview", id=id_in(dead))
    ish.emit(SettlementId=id_in(dead))
    catch_up()

    refused = old_tab.press("Erase 1 payload")

    assert "has changed" in refused.refusal
    assert len(bodies(mirror)) == 2


@pytest.mark.parametrize("gap", [0, 5])
def test_a_replay_under_way_leaves_it_out_and_its_dead_letter_unresolved(
    mirror, outage, replay, receiver, states, catch_up, gap
):
    erased, kept = dead = outage(2, gap)
    replay(run=False)

    erasing.erase(id_in(erased), ACTOR)
    mirror.run_jobs()
    catch_up()

    assert [each.body for each in receiver.received] == [kept.event.body]
    assert states(dead)[0] is ChainState.OPEN


def test_an_incident_stops_counting_its_money_and_says_so(mirror, outage):
    dead = outage(12)
    for erase in (False, True):
        if erase:
            erasing.erase(id_in(dead[0]), ACTOR)
        for task, _seconds in PERIODIC_TASKS:
            task()

    [incident] = mirror.all(Incident)
    assert (incident.counts.unresolved, incident.figures.unidentified) == (12, 1)
    assert sum(each.events for each in incident.figures.amounts) == 11


def test_an_event_erased_before_its_loss_was_recorded_is_still_a_dead_letter(sim, mirror, ari_capture):
    story = Story(sim, mirror)
    story.suspend(hook := story.add_webhook())
    sim.advance(5)
    sim.ari.emit("transfer.completed", transfer_id="trf_00000001")
    sim.settle()

    erasing.erase("trf_00000001", ACTOR)
    story.reactivate(hook)

    assert ([each.state for each in mirror.all(Chain)], bodies(mirror)) == ([ChainState.OPEN], [])


def test_neither_a_retry_nor_a_redelivery_brings_it_back_and_a_new_event_is_captured(
    app, ish, mirror, capture, outage, catch_up
):
    [dead] = outage(1)
    erasing.erase(id_in(dead), ACTOR)

    for delivery_id in (mirror.all(Event)[0].provider_id, "3f2504e0-4f89-41d3-9a0c-0305e82c3301"):
        headers = Ishtaran.sign(
            dead.event.body, capture.secret, clock.now(), delivery_id=delivery_id, correlation_id=None
        )
        assert (
            Visitor(app)
            .send("POST", urlsplit(capture.url).path, data=dead.event.body, headers=headers)
            .status_code
            == 200
        )
    later = ish.emit(SettlementId=id_in(dead))[0]
    catch_up()

    assert (len(mirror.all(Event)), bodies(mirror)) == (3, [later.event.body])


def test_one_that_was_cut_short_is_finished_by_the_worker(mirror, outage, monkeypatch):
    [dead] = outage(1)
    with monkeypatch.context() as patch:
        patch.setattr(erasing, "finish", lambda: None)
        erasing.erase(id_in(dead), ACTOR)
    assert bodies(mirror)

    erasing.finish()

    assert not bodies(mirror)


@pytest.mark.engines("sqlite")
def test_the_command_asks_first_and_a_restore_does_not_undo_it(mirror, outage, hookwatch, go_back):
    erased, kept = outage(2)
    hookwatch("backup", "backup.db")
    assert "Add --yes" in hookwatch("erase", id_in(erased)).error
    assert "for a replay: 1" in hookwatch("erase", id_in(erased), "--dry-run").out
    assert len(bodies(mirror)) == 2

    assert "Erased: 1." in hookwatch("erase", "-", "--yes", stdin=f"{id_in(erased)}\r\n").out

    assert "Erase them again" not in go_back().out
    assert bodies(mirror) == [kept.event.body]
    assert "Erase them again" in go_back("--no-carry-over").out
