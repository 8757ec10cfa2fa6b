"""Incidents follow the history as it comes in, and keep their ids and notes when it corrects them."""

from datetime import timedelta
from random import Random

import pytest

from dashboard.core import clock
from dashboard.core.database import EPOCH
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import changed
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.incidents import actions, periodic_tasks
from dashboard.monitoring.incidents.models import Incident, IncidentNote
from dashboard.simulator.ishtaran.deliveries import Status
from tests.releases.test_upgrades import as_admin, known, released  # noqa: F401
from tests.support.mirror import ACTOR


def facts(incidents):
    return [
        (each.id, each.started_at, each.last_failure_at, each.ended_at, each.figures) for each in incidents
    ]


def hide(deliveries, hidden=True):
    for each in deliveries:
        each.hidden = hidden


def test_a_first_sync_with_no_worker_works_out_past_incidents(ish, shop, hookwatch, script, viewer):
    def plant(status, hours_ago, count):
        start = clock.now() - timedelta(hours=hours_ago)
        return [
            ish.add_delivery(shop, status=status, created_at=start + timedelta(minutes=n))
            for n in range(count)
        ]

    first, _, second = (
        plant(Status.DEAD_LETTER, 200, 4),
        plant(Status.DELIVERED, 190, 2),
        plant(Status.DEAD_LETTER, 30, 2),
    )
    plant(Status.DELIVERED, 20, 2)
    assert not hookwatch("sync").failed
    answers = script.get("/api/v1/incidents").json["items"]
    assert [(each["counts"]["unresolved"], each["fromHistory"], each["endpointId"]) for each in answers] == [
        (len(second), True, shop.id),
        (len(first), True, shop.id),
    ]
    assert "found in the history" in viewer.get(f"/incidents/{answers[0]['id']}").text
    next_page = script.get("/api/v1/incidents?limit=1").json["next"]
    assert script.get(f"/api/v1/incidents?cursor={next_page}").json["items"] == answers[1:]


@pytest.mark.engines("sqlite", "postgresql")
def test_an_upgrade_has_the_incidents_of_what_was_stored(released, start_app):  # noqa: F811
    with (app := start_app(released)).app_context():
        admin = as_admin(app)
        links = admin.get("/incidents").soup.select("tbody td.lead a")
        assert {link.text.split()[0] for link in links} == {"Outage", "Suspension"}
        outages = [admin.get(link["href"]) for link in links if link.text.startswith("Outage")]
        assert all(
            page.status == 200 and not page.texts("#impact h2")[0].startswith("0 ") for page in outages
        )


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("seed", [1])
def test_following_live_agrees_with_reading_it_all_again_and_with_health(seed, stage, mirror, receiver):
    rng = Random(seed)
    for step in range(16):
        mode = rng.choice(["up", "down", "settlements"]) if step % 3 else "up"
        receiver.mend() if mode == "up" else receiver.fail(
            only="settlement.*" if mode == "settlements" else None
        )
        for _ in range(rng.randint(2, 4)):
            stage.traffic(
                1, rng.choice([20, 200, 600]), rng.choice(["settlement.executed", "deposit.confirmed"])
            )
        stage.sim.advance(40)
        incidents = stage.sync()
        if mode == "down":
            assert mirror.situation().found(FindingKind.FAILING)
            assert [each.ended_at for each in incidents].count(None) == 1
    live = facts(incidents)
    assert len(live) > 1
    with transaction():
        changed.mark_history(endpoint_id := incidents[0].endpoint_id, EPOCH)
        changed.mark_period(endpoint_id, incidents[0].started_at, clock.now())
    assert facts(stage.sync()) == live


def test_a_stray_failure_is_no_incident(stage, receiver):
    receiver.fail()
    stage.traffic(1)
    assert stage.sync() == []
    receiver.mend()
    stage.traffic(2)
    assert stage.sync() == []


@pytest.mark.engines("sqlite", "postgresql")
def test_two_that_turn_out_to_be_one_keep_both_ids_and_all_notes(stage, viewer, script):
    stage.outage()
    stage.traffic(5)
    hide(between := stage.outage())
    stage.traffic(5)
    stage.outage()
    first, second = stage.sync()
    actions.add_note(first, "Disk full", ACTOR)
    actions.add_note(second, "Disk full again", ACTOR)
    hide(between, False)
    [whole] = stage.sync()
    assert (whole.id, whole.figures.affected) == (first.id, 9)
    page = viewer.get(f"/incidents/{second.id}")
    assert (page.url, page.texts(".incident-note")) == (
        f"/incidents/{first.id}",
        ["Disk full", "Disk full again"],
    )
    assert script.get(f"/api/v1/incidents/{second.id}").json["id"] == first.id
    assert len(script.get("/api/v1/incidents").json["items"]) == 1
    stage.traffic(12)
    stage.outage()
    assert stage.sync()[-1].id > second.id


def test_one_that_turns_out_to_be_two_keeps_its_id_for_the_first(stage):
    before = stage.outage(dead=True, mend=False)
    stage.receiver.mend()
    hide(successes := stage.traffic(12))
    after = stage.outage(2, dead=True)
    [whole] = stage.sync()
    hide(successes, False)
    first, second = stage.sync()
    assert (first.id, first.counts.unresolved, second.counts.unresolved) == (
        whole.id,
        len(before),
        len(after),
    )


def test_one_that_turns_out_to_be_none_is_withdrawn_and_keeps_its_notes(stage, ish, shop, mirror, viewer):
    def plant(event_type, status, seconds_ago, attempts=None):
        at = clock.now() - timedelta(seconds=seconds_ago)
        return ish.add_delivery(shop, event_type, status, attempts, created_at=at)

    stage.sim.advance(600)
    plant("deposit.confirmed", Status.RETRYING, 80, attempts=2)
    plant("refund.executed", Status.RETRYING, 10)
    plant("settlement.executed", Status.DELIVERED, 60)
    mirror.quick()
    periodic_tasks.run_all()
    [incident] = mirror.all(Incident)
    assert stage.sync() == []
    assert "No incidents" in viewer.get("/incidents").text
    actions.add_note(incident, "Looked into it", ACTOR)
    page = viewer.get("/incidents").follow("Outage at shop.example.com/hooks")
    assert page.texts("#verdict")[0].startswith("This was not an outage.")
    assert (page.texts(".incident-note"), page.texts("#impact h2")) == (
        ["Looked into it"],
        ["0 events affected"],
    )


@pytest.mark.engines("sqlite")
def test_a_restore_keeps_the_ids_and_notes_made_since_the_backup(stage, hookwatch, go_back, mirror):
    stage.outage(dead=True)
    stage.sync()
    hookwatch("backup", "backup.db")
    stage.traffic(12)
    stage.outage(2, dead=True)
    before = facts(incidents := stage.sync())
    actions.add_note(incidents[1], "Bad deploy", ACTOR)
    assert not go_back().failed
    assert not hookwatch("sync").failed
    assert facts(stage.sync()) == before
    assert [str(each.text) for each in mirror.all(IncidentNote, incident_id=before[1][0])] == ["Bad deploy"]
