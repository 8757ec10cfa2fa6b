"""What an operator does on the pages, done by a script."""

import pytest

from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.incidents import periodic_tasks
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.mirror import calls

CHECKS = ["both", "store", "deploy"]


@pytest.fixture
def synced(mirror, shop):
    mirror.sync()
    return f"/endpoints/{shop.id}"


def test_an_endpoint_is_registered_and_its_secret_handed_to_its_token_alone(api, admin_api, ish, synced):
    rotation = api.post("/endpoints", url="https://new.example.com/hooks")
    path, secret = f"/rotations/{rotation['id']}", ish.endpoint(rotation["endpointId"]).secret

    assert (rotation["step"], rotation["reason"]) == ("store", "new_endpoint")
    assert secret not in str([rotation, api.get(path), api.get("/rotations")])
    assert admin_api("GET", f"{path}/secret").status_code == 409
    assert "had not been shown" in api.refused(f"{path}/stored", 409)
    assert api.get(f"{path}/secret") == {"secret": secret}
    assert api.post(f"{path}/stored")["holdsSecret"] is False
    assert api("GET", f"{path}/secret").status_code == 409
    assert "already registered" in api.refused("/endpoints", 409, url="https://new.example.com/hooks")


def test_a_rotation_goes_from_its_checks_to_its_proof(api, sim, ish, shop, mirror, synced):
    path = f"/rotations/{api.post('/rotations', endpoint=shop.id)['id']}"

    assert "Confirm each preparation" in api.refused(f"{path}/rotate", 400)
    assert "The checks are" in api.refused(f"{path}/prepare", 400, checks=["stor"])
    assert api.post(f"{path}/prepare", leaked=True)["checks"] == {"store": False, "deploy": False}
    assert api.post(f"{path}/rotate", checks=CHECKS)["reason"] == "leaked"
    assert "set `again`" in api.refused(f"{path}/rotate", 409, checks=CHECKS)
    assert len(calls(sim, "rotate")) == 1
    assert api.get(f"{path}/secret")["secret"] == shop.secret
    api.post(f"{path}/stored")
    assert "No delivery has proved" in api.refused(f"{path}/close", 409, oldSecretGone=True)
    sim.advance(120)
    proof = ish.add_delivery(shop, status=Status.DELIVERED, created_at=sim.clock.now())
    mirror.sync()
    closed = api.post(f"{path}/close", oldSecretGone=True)
    assert (closed["ending"], closed["proofId"]) == ("verified", proof.id)
    assert [each["id"] for each in api.items(f"/rotations?endpoint={shop.id}")] == [closed["id"]]


def test_a_rotation_that_the_provider_refuses_is_no_success(api, sim, shop, synced):
    path = f"/rotations/{api.post('/rotations', endpoint=shop.id)['id']}"
    sim.faults.add(Fault.ERROR, path="rotate", method="POST", status=400)

    assert "The secret is unchanged" in api.refused(f"{path}/rotate", 409, checks=CHECKS)
    assert api.post(f"{path}/abandon")["ending"] == "abandoned"


def test_details_that_are_left_out_stay(api, synced):
    api.post(f"{synced}/details", name="Shop", owner="Payments")
    changed = api.post(f"{synced}/details", owner="")

    assert (changed["name"], changed["owner"]) == ("Shop", None)
    assert "at least one" in api.refused(f"{synced}/details", 400)
    assert "NUL" in api.refused(f"{synced}/details", 400, name="a\0b")


def test_deactivating_takes_the_host(api, synced):
    assert api.get(synced)["deactivationWarnings"] == ["last_active"]
    assert "shop.example.com" in api.refused(f"{synced}/deactivate", 400, host="other.example.com")
    assert api.post(f"{synced}/deactivate", host="shop.example.com")["status"] == "inactive"
    assert "no way to reactivate" in api.refused(f"{synced}/reactivate", 409)


def test_a_move_registers_its_new_endpoint(api, ish, synced):
    path = f"/endpoint-moves/{api.post(f'{synced}/move')['id']}"
    move = api.post(f"{path}/register", url="https://new.example.com/hooks")

    assert move["step"] == "store"
    assert "move_unproven" in api.get(synced)["deactivationWarnings"]
    assert api.get(f"/rotations/{move['rotation']}/secret")["secret"] == ish.endpoint(move["to"]).secret
    assert "still open" in api.refused(f"{path}/finish", 409)
    assert api.post(f"{path}/abandon")["ending"] == "abandoned"


def test_a_move_to_an_existing_endpoint_is_finished(api, sim, ish, mirror, synced):
    new = ish.add_endpoint("https://new.example.com/hooks")
    ish.add_delivery(new, status=Status.DELIVERED)
    mirror.sync()
    path = f"/endpoint-moves/{api.post(f'{synced}/move')['id']}"

    assert api.post(f"{path}/choose", endpoint=new.id)["to"] == new.id
    api.post(f"{synced}/deactivate", host="shop.example.com")
    sim.advance(120)
    mirror.sync()
    api.post(f"{path}/arrived")
    api.post(f"{path}/reopen")
    assert api.post(f"{path}/finish")["ending"] == "done"


def test_dismissals_and_their_undoing(api, dead):
    one = f"/dead-letters/{dead[2].id}"
    assert api.post(f"{one}/dismiss", reason="Refunded by hand")["state"] == "dismissed"
    job = api.post("/dismissals", filter={"eventType": "deposit.*"}, reason="Test data")

    assert (job["dismissed"], job["reason"], api.items("/dead-letters")) == (2, "Test data", [])
    assert [each["purpose"] for each in api.items("/jobs")] == ["dismiss"]
    assert api.get(f"/dismissals/{job['id']}") == job
    assert api.post(f"/dismissals/{job['id']}/undo")["undone"] == 2
    assert api.post(f"{one}/undo-dismiss")["state"] == "open"
    api.refused("/dismissals", 400, reason="Nothing chosen")
    api.refused("/dismissals", 400, filter={"eventType": ""}, reason="A blank filter")
    assert len(api.items("/dead-letters")) == 3


def test_a_delivery_in_doubt_is_dismissed(api, ish, shop, mirror):
    path = f"/deliveries/{ish.add_delivery(shop, status=99).id}"
    mirror.sync()

    assert api.post(f"{path}/dismiss", reason="Asked support")["dismissed"] is True
    assert api.post(f"{path}/undo-dismiss")["dismissed"] is False


def test_an_alert_is_acknowledged_and_muted(api, sim, ish, shop, mirror, synced):
    assert "not being checked" in api.get("/alerts")["warnings"][0]
    evaluation.evaluate()
    ish.add_delivery(shop)
    sim.advance(5)
    mirror.sync()
    evaluation.evaluate()
    path = f"/alerts/{next(each['id'] for each in api.items('/alerts') if each['rule'] == 'owed')}"

    assert api.post(f"{path}/acknowledge")["acknowledgedBy"] == "token operator script"
    assert api.post(f"{path}/mute", minutes=30)["state"] == "muted"
    api.refused(f"{path}/mute", 400, minutes=0)
    assert api.get(path)["state"] == "muted"
    assert api.post(f"{path}/unmute")["mutedUntil"] is None
    assert api.items("/alerts?show=past") == []


def test_a_change_made_outside_is_confirmed(api, sim, ish, mirror, synced):
    sim.advance(60)
    stranger = ish.add_endpoint("https://other.example.com/hooks")
    mirror.sync()
    [finding] = [each for each in api.items("/findings") if each["confirmable"]]

    assert finding["key"] == stranger.id
    api.post("/findings/confirm", **{name: finding[name] for name in ("connection", "kind", "key")})
    assert not [each for each in api.items("/findings") if each["confirmable"]]


def test_an_incident_takes_notes(api, dead):
    for task, _seconds in periodic_tasks.PERIODIC_TASKS:
        task()
    [incident] = api.items("/incidents")

    [note] = api.post(f"/incidents/{incident['id']}/notes", text="The disk was full.")["notes"]
    assert (note["author"], note["text"]) == ("token operator script", "The disk was full.")


def test_sync_is_asked_for(api, synced):
    assert [(each["state"], each["busy"]) for each in api.items("/sync")] == [("fresh", False)]
    assert "no body" in api.refused("/sync", 400, connection="Ishtaran")
    assert api.post("/sync?connection=Ishtaran")["items"][0]["busy"] is True
    assert "nothing to accept" in api.refused(f"{synced}/accept-missing", 409, reason="Aged out")


def test_a_report_has_a_row_for_each_endpoint(api, sim, shop, dead):
    [row] = api.items(f"/reports/{dead[0].created_at:%Y-%m}")

    assert (row["endpointId"], row["unresolved"]) == (shop.id, 3)
    assert api("GET", "/reports/soon").status_code in (400, 404)
