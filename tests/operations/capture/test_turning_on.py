"""Turning capture on and off, rotating its secret, and what its page says."""

from datetime import timedelta

import pytest

from dashboard.core.encryption import unseal
from dashboard.core.seen import encode
from dashboard.ledger import crashes
from dashboard.mirror.deliveries import chains
from dashboard.mirror.events import receiving
from dashboard.mirror.events.models import Capture, Event
from dashboard.simulator import Fault
from dashboard.simulator.signing import sign_ishtaran
from tests.support.holding import reply_held
from tests.support.mirror import calls
from tests.support.processes import http
from tests.support.visitor import Script, Visitor
from tests.support.waiting import at_once, wait_until

TURN_ON = "Turn capture on for Ishtaran"


@pytest.fixture
def form(served, admin):
    return admin.get("/capture").follow("Turn capture on…")


def test_it_warns_first_and_a_double_click_registers_once(app, settings, ish, mirror, form, admin):
    assert "The address must be public" in form.text
    assert "only be deactivated, never deleted" in form.text

    at_once(app, lambda: form.press(TURN_ON), lambda: form.press(TURN_ON))

    [endpoint], [capture] = ish.endpoints(), mirror.all(Capture)
    assert endpoint.url == f"{settings.capture_url}/hooks/{capture.token}"
    page = admin.get("/capture")
    assert "Ishtaran No events yet" in page.texts("h2")
    assert endpoint.secret not in capture.secret + page.html + admin.get("/audit").html


def test_only_an_admin_steers_it(app, mirror, capture, operator):
    [stored] = mirror.all(Capture)

    assert operator.get("/capture").buttons == []
    for path in ("on/1", f"{stored.id}/rotate", f"{stored.id}/off"):
        assert operator.post(f"/capture/{path}").status == 403
    for verb in ("rotate", "deactivate"):
        assert "Hookwatch’s own" in operator.post(f"/endpoints/{capture.id}/{verb}", host="127.0.0.1").text
    assert Script(app, "operator").post("/api/v1/captures", {"provider": "ari"}).status_code == 403


@pytest.mark.parametrize(
    ("address", "error"),
    [
        (None, "Set HOOKWATCH_CAPTURE_URL"),
        ("http://hooks.example.com", "http:// is not encrypted"),
        ("https://hookwatch", "has a host name with no domain"),
        ("https://10.0.0.1", "Capture is still off"),
    ],
)
def test_an_address_that_will_not_do_leaves_it_off(start_app, settings, mirror, admin, address, error):
    elsewhere = Visitor(start_app(settings.model_copy(update={"capture_url": address})))
    elsewhere.sign_in("admin@example.com")

    assert error in elsewhere.post("/capture/on/1", seen=encode({"address": address, "latest": None})).refusal
    assert mirror.all(Capture, stopped_at=None) == []


def test_the_api_turns_it_on_for_either_provider(app, sim, served):
    def post(**body):
        return script.post("/api/v1/captures", body)

    script = Script(app, "admin")
    mistakes = [post(provider="stripe"), post(provider="ari"), post(provider="ishtaran", events=["a.b"])]
    mistakes.append(post(provider="ari", connection="Ishtaran", events=["transfer.failed"]))
    ishtaran, ari = post(provider="ishtaran"), post(provider="ARi", events=["transfer.failed"])

    assert [reply.status_code for reply in mistakes] == [400] * 4
    assert (ishtaran.status_code, ishtaran.json["endpointId"]) == (201, sim.ishtaran.endpoints()[0].id)
    assert (ari.json["url"], ari.json["events"]) == (sim.ari.webhooks()[0].url, ["transfer.failed"])
    assert post(provider="ishtaran").status_code == 409


def test_a_lost_registration_is_found_and_fixed_with_no_event_lost(sim, ish, mirror, form, admin, catch_up):
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    assert "may have been registered" in form.press(TURN_ON).text
    [delivery] = ish.emit()
    mirror.sync()
    assert mirror.situation().endpoints == []

    catch_up()
    assert "503" in delivery.last_error
    admin.get("/capture").press("Rotate secret")
    catch_up(60)

    assert [event.body for event in mirror.all(Event)] == [delivery.event.body]
    assert len(ish.endpoints()) == 1


def test_an_endpoint_that_turns_up_after_giving_up_can_be_deactivated(sim, ish, form, admin, catch_up):
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    form.press(TURN_ON).press("Turn off")
    catch_up()

    admin.get("/capture").press("Deactivate it")

    assert [endpoint.active for endpoint in ish.endpoints()] == [False]


def test_an_event_that_overtakes_the_new_secret_waits_for_it(app, sim, ish, capture, admin, monkeypatch):
    monkeypatch.setattr(receiving, "PATIENCE_SECONDS", 60)  # It is real time, and the machine may be busy.
    page = admin.get("/capture")
    with reply_held(app, sim, "rotate-secret", lambda: page.press("Rotate secret")):
        _, delivery = ish.emit()
        wait_until(lambda: delivery.status == 1)
    sim.settle()

    assert (delivery.status, delivery.attempt_count) == (2, 1)
    assert "Capture’s secret has changed" in page.press("Rotate secret").refusal
    assert len(calls(sim, "rotate-secret")) == 1


def test_the_old_secret_lasts_only_as_long_as_a_request_on_its_way(sim, capture, admin):
    def post():
        message = sign_ishtaran(old, int(sim.clock.now().timestamp()), b"{}", "a")
        return http().post(capture.url, message.body, headers=message.headers).status_code

    old = capture.secret
    admin.get("/capture").press("Rotate secret")

    assert post() == 200
    sim.advance(60)
    assert post() == 401


def test_a_clock_that_was_fast_does_not_keep_the_old_secret_alive(monkeypatch, sim, capture, admin):
    old = capture.secret
    with monkeypatch.context() as fast:
        fast.setattr("dashboard.core.clock.source", lambda: sim.clock.now() + timedelta(minutes=10))
        admin.get("/capture").press("Rotate secret")

    message = sign_ishtaran(old, int(sim.clock.now().timestamp()), b"{}", "a")
    assert capture.secret != old
    assert http().post(capture.url, message.body, headers=message.headers).status_code == 401


def test_a_lost_rotation_asks_for_retries_until_it_is_rotated_again(sim, ish, mirror, capture, admin):
    sim.faults.add(Fault.ERROR, path="rotate-secret", status=409)
    sim.faults.add(Fault.LOST, path="rotate-secret")
    page = admin.get("/capture").press("Rotate secret")
    assert "The secret is unchanged" in page.text
    assert "Ishtaran No events yet" in page.texts("h2")

    page = page.press("Rotate secret")
    _, delivery = ish.emit()
    sim.settle()
    assert "may not have the current secret" in page.text
    assert "Capture may be missing events" in admin.get("/events").text
    assert "503" in delivery.last_error

    page.press("Rotate secret")
    sim.advance(40)
    assert [event.provider_id for event in mirror.all(Event)] == [delivery.id]


def test_a_refused_rotation_leaves_the_receiver_as_it_was(sim, capture, admin):
    def post(secret):
        message = sign_ishtaran(secret, int(sim.clock.now().timestamp()), b"{}", "a")
        return http().post(capture.url, message.body, headers=message.headers).status_code

    sim.faults.add(Fault.ERROR, path="rotate-secret", status=409)
    admin.get("/capture").press("Rotate secret")
    assert (post(capture.secret), post("wrong")) == (200, 401)

    sim.faults.add(Fault.LOST, path="rotate-secret")
    sim.faults.add(Fault.ERROR, path="rotate-secret", status=409)
    admin.get("/capture").press("Rotate secret").press("Rotate secret")
    assert post(capture.secret) == 503


def test_a_late_reply_never_brings_back_a_dead_secret(app, sim, mirror, capture, admin):
    page = admin.get("/capture")
    with reply_held(app, sim, "rotate-secret", lambda: page.press("Rotate secret")):
        sim.advance(91)
        crashes.close_overdue(chains.following)
        admin.get("/capture").press("Rotate secret")

    [stored] = mirror.all(Capture)
    assert (stored.phase, unseal(stored.secret)) == ("on", capture.secret)


def test_its_failures_are_its_own_gaps_and_not_the_apps(
    app, sim, ish, mirror, shop, capture, operator, catch_up
):
    ish.rotate(capture)
    ish.emit()
    sim.settle()
    ish.exhaust(capture)
    catch_up()

    assert mirror.situation().all_clear
    assert Script(app, "viewer").get("/api/v1/dead-letters").json["items"] == []
    assert "This is the last active endpoint" in operator.get(f"/endpoints/{shop.id}/deactivate").text
    page = operator.get("/capture")
    assert "Ishtaran Failing" in page.texts("h2")
    assert "1 event never reached capture" in page.text


def test_a_delivery_that_something_else_acknowledged_is_a_gap(ish, capture, viewer, catch_up):
    ish.emit()
    catch_up()
    assert "Ishtaran Receiving" in viewer.get("/capture").texts("h2")

    ish.add_delivery(capture, status=2)
    catch_up()
    assert "1 recent event as delivered that Hookwatch does not have" in viewer.get("/capture").text


def test_turning_it_off_deactivates_the_endpoint_and_forgets_the_secret(sim, mirror, capture, admin):
    sim.faults.add(Fault.DROPPED, path="deactivate")
    page = admin.get("/capture").press("Turn off")
    assert "Ishtaran Off" not in page.texts("h2")

    page = page.press("Turn off")

    assert "Ishtaran Off" in page.texts("h2")
    assert not capture.active
    assert mirror.all(Capture)[0].secret is None
    assert http().post(capture.url, b"{}").status_code == 410
    assert "Capture is on" in page.follow("Turn capture on…").press(TURN_ON).text


def test_an_endpoint_deactivated_elsewhere_ends_the_capture(ish, capture, viewer, catch_up):
    ish.deactivate(capture)
    catch_up()

    assert "Ishtaran Off" in viewer.get("/capture").texts("h2")


def test_an_old_tab_does_not_turn_on_what_a_colleague_has_turned_on_and_off(ish, form):
    form.press(TURN_ON).press("Turn off")

    assert "has changed" in form.press(TURN_ON).refusal
    assert len(ish.endpoints()) == 1


def test_an_old_tab_does_not_turn_off_a_capture_that_has_since_been_repaired(sim, capture, admin):
    sim.faults.add(Fault.LOST, path="rotate-secret")
    old_tab = admin.get("/capture").press("Rotate secret")
    admin.get("/capture").press("Rotate secret")

    assert "has changed" in old_tab.press("Turn off").refusal
    assert capture.active
