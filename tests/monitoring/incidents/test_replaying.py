"""Where the provider cannot send again, the incident's button replays its events."""

from datetime import datetime
from fractions import Fraction

from dashboard.core.transactions import transaction
from dashboard.mirror.endpoints.models import Suspension
from dashboard.monitoring.incidents import periodic_tasks
from dashboard.operations.endpoints import reconciling
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.recovery.replay import actions
from tests.monitoring.incidents.conftest import rows_of
from tests.operations.recovery.replay.conftest import (  # noqa: F401
    add_endpoint,
    ari_capture,
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
    settings,
    shop,
)
from tests.support.mirror import ACTOR

# ruff: noqa: F811


def replay(preview, secret, mirror):
    job = jobs.get(int(preview.url.rpartition("/")[2]))
    actions.start(job, ACTOR, secret, 1000)
    mirror.run_jobs()
    return job


def test_a_suspension_is_closed_once_its_own_events_are_replayed(
    sim, ari_capture, catch_up, operator, script, mirror
):
    receiver = sim.add_receiver("treasury", wire=False)
    hook = sim.ari.add_webhook(receiver.url, ["transfer.completed"], receiver)

    def step():
        catch_up(5)
        periodic_tasks.run_all()

    def lose(count):
        sim.advance(7 * 3600)
        step()
        sim.ari.suspend(hook)
        step()
        sim.advance(5)
        lost = [sim.ari.emit()[0].event.id for _ in range(count)]
        step()
        return lost

    step()
    lose(2)
    assert operator.get("/incidents/1").texts("#actions .button")[0] == "Fix, reactivate and replay"
    sim.ari.reactivate(hook)
    step()
    lost = lose(3)
    sim.ari.reactivate(hook)
    step()
    rows = rows_of(script.get("/incidents/2.csv"))
    assert {(row["deliveryId"], row["outcome"]) for row in rows} == {(each, "unresolved") for each in lost}

    assert replay(operator.get("/incidents/2").press("Replay 3 events…"), hook.secret, mirror).total == 3
    second, first = script.get("/api/v1/incidents").json["items"]
    assert (second["kind"], second["state"], second["counts"]["recovered"]) == ("suspension", "closed", 3)
    assert (first["state"], first["counts"]["unresolved"]) == ("unresolved", 2)
    assert (
        sum(Fraction(row["total"]) for row in second["amounts"])
        == sum(Fraction(row["amount"]) for row in rows)
        > 0
    )
    assert "to replay 3 events" in operator.get("/incidents/2").texts("#timeline")[0]


def test_a_suspension_that_capture_did_not_see_stays_open_with_no_event(sim, catch_up, viewer):
    hook = sim.ari.add_webhook("https://treasury.example.com/ari", ["transfer.completed"])
    catch_up()
    for change in (sim.ari.suspend, sim.ari.reactivate):
        change(hook)
        catch_up()
    periodic_tasks.run_all()
    page = viewer.get("/incidents/1")
    assert page.texts("#verdict") == [
        "The incident has ended, but Hookwatch does not know everything that your app missed."
    ]
    assert page.follow("See what to reconcile").url == "/suspensions/1"


def test_an_inactive_endpoints_dead_and_cancelled_deliveries_are_replayed_to_another(
    capture, stage, ish, shop, add_endpoint, catch_up, operator, mirror
):
    stage.outage(1, dead=True)
    stage.traffic(12)
    stage.outage(2, dead=True, mend=False)
    stage.outage(1, mend=False)
    ish.deactivate(shop)
    new = add_endpoint()
    catch_up()
    _older, incident = stage.sync()
    url = f"/incidents/{incident.id}"
    untargeted = operator.get(url).press("Replay 3 events…")
    preview = operator.post(f"/replays/{untargeted.url.rpartition('/')[2]}/again", target=new.id)
    assert replay(preview, new.secret, mirror).total == 3
    assert operator.get(url).texts("#verdict") == ["Every event has reached your app."]


def test_a_suspension_ends_when_its_endpoint_is_retired_and_can_be_closed(sim, catch_up, mirror, script):
    def later():
        catch_up(600)
        periodic_tasks.run_all()
        return script.get("/api/v1/incidents/1").json

    hook = sim.ari.add_webhook("https://treasury.example.com/ari", ["transfer.completed"])
    catch_up()
    sim.ari.suspend(hook)
    assert later()["state"] == "ongoing"
    endpoint = mirror.endpoint(hook)
    with transaction():
        endpoint.retired_at = retired_at = sim.clock.now()

    incident = later()
    assert (incident["state"], incident["ending"]) == ("unresolved", "unproven")
    assert datetime.fromisoformat(incident["endedAt"]) == retired_at
    reconciling.close(mirror.all(Suspension)[0], "Checked against the bank statement", ACTOR)
    assert later()["state"] == "closed"

    with transaction():
        endpoint.retired_at = None
    assert later()["state"] == "ongoing"


def test_a_suspension_of_an_endpoint_that_was_retired_before_is_no_incident(sim, catch_up, mirror, script):
    hook = sim.ari.add_webhook("https://treasury.example.com/ari", ["transfer.completed"])
    catch_up()
    endpoint = mirror.endpoint(hook)
    with transaction():
        endpoint.retired_at = sim.clock.now()
    catch_up(600)
    sim.ari.suspend(hook)
    catch_up(600)
    periodic_tasks.run_all()

    assert (len(mirror.all(Suspension)), script.get("/api/v1/incidents").json["items"]) == (1, [])
