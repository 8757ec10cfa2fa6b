"""The calls that need capture to be on."""

from tests.mirror.payments.conftest import *  # noqa: F403
from tests.support.suspensions import Story


def test_capture_is_rotated_and_turned_off_by_an_admin_alone(api, admin_api, capture):
    [row], secret = admin_api.items("/captures"), capture.secret
    path = f"/captures/{row['id']}"

    assert "Hookwatch’s own" in api.refused(f"/endpoints/{capture.id}/deactivate", 409, host="127.0.0.1")
    rotated = admin_api.post(f"{path}/rotate")
    assert capture.secret != secret
    assert capture.secret not in str(rotated)
    assert admin_api.post(f"{path}/off")["phase"] == "off"
    assert admin_api.items("/captures") == []


def test_a_payment_shows_what_each_endpoint_got(api, sim, ish, shop, capture, work):
    ish.emit("withdrawal.requested")
    sim.settle()
    work()
    [event] = api.items("/events")
    [payment] = api.items(f"/payments/{event['resourceId']}")

    assert (payment["resourceId"], payment["amount"]) == (event["resourceId"], event["amount"])
    assert [each["endpointId"] for each in payment["events"][0]["endpoints"]] == [shop.id]
    assert api.items(f"/payments/{event['resourceId']}/state")[0]["id"] == event["resourceId"]
    assert api("GET", "/payments/no-such-payment").status_code == 404


def test_a_suspension_is_ended_and_reconciled(api, sim, mirror):
    story = Story(sim, mirror)
    story.suspend(hook := story.add_webhook())
    [suspension] = api.items("/suspensions")
    path = f"/suspensions/{suspension['id']}"

    assert api.get(path) == suspension
    assert "still suspended" in api.refused(f"{path}/reconcile", 409, note="Checked")
    assert api.post(f"/endpoints/{hook.id}/reactivate")["status"] == "active"
    assert api.post(f"{path}/reconcile", note="Checked")["reconciledNote"] == "Checked"
    assert api.post(f"{path}/reopen")["awaitsReconciling"] is True


def test_payloads_are_erased_as_previewed(admin_api, sim, ish, capture, work):
    ish.emit("withdrawal.requested")
    sim.settle()
    work()
    business_id = admin_api.items("/events")[0]["resourceId"]

    assert admin_api.post("/erasures/preview", id=business_id)["events"] == 1
    admin_api.refused("/erasures", 409, id=business_id, events=2)
    admin_api.refused("/erasures?connection=Ishtaran", 400, id=business_id)
    assert admin_api.post("/erasures", id=business_id, events=1) == {"erased": 1}
    assert business_id not in admin_api("GET", "/events").text
