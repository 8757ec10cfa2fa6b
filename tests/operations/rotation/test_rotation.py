"""Rotating a secret, through the pages."""

import logging
from datetime import timedelta

import pytest

from dashboard.audit.models import Entry
from dashboard.core.database import db
from dashboard.core.seen import encode
from dashboard.ledger import crashes
from dashboard.mirror.deliveries import chains
from dashboard.operations.rotation import secrets
from dashboard.operations.rotation.models import Cutover
from dashboard.simulator import Fault
from tests.support.holding import reply_held
from tests.support.mirror import calls
from tests.support.visitor import Visitor
from tests.support.waiting import at_once


def test_nothing_is_called_until_every_preparation_is_confirmed(sim, checklist, viewer):
    page = checklist.press("Rotate now", check=["store"], reason="leaked")

    assert "Confirm each preparation first" in page.text
    assert calls(sim, "rotate-secret") == []
    seen_by_colleague = viewer.get(checklist.url)
    assert "operator@example.com began this" in seen_by_colleague.text
    assert [box["value"] for box in seen_by_colleague.main.select("input[checked]")] == ["leaked", "store"]


def test_a_double_click_makes_one_call(app, sim, shop, rotate):
    at_once(app, rotate, rotate)

    assert shop.secret in rotate().text
    assert len(calls(sim, "rotate-secret")) == 1


def test_the_secret_is_for_its_operator_alone(app, mirror, shop, rotate, operator, admin, caplog):
    caplog.set_level(logging.DEBUG, "dashboard")
    page = rotate()

    assert shop.secret in page.text
    assert page.response.headers["Cache-Control"] == "no-store"
    assert shop.secret not in operator.refresh(page.url).html
    assert shop.secret not in admin.get(page.url).html
    [cutover] = mirror.all(Cutover)
    refused = admin.post(f"{page.url}/stored", seen=encode({"call": cutover.secret_call_id}))
    assert "only they can confirm" in refused.text
    assert [entry.actor for entry in mirror.audit("secret.view")] == ["operator@example.com"]
    assert shop.secret not in cutover.secret
    assert shop.secret not in caplog.text + str(
        [(each.target, str(each.detail)) for each in mirror.all(Entry)]
    )


def test_the_secret_survives_a_restart_and_is_wiped_once_stored(start_app, settings, mirror, shop, rotate):
    url = rotate().url
    returning = Visitor(start_app(settings))
    returning.sign_in("operator@example.com")

    page = returning.get(url)
    assert shop.secret in page.text
    assert shop.secret not in page.press("I have stored it").html
    assert mirror.all(Cutover)[0].secret is None


def test_an_unconfirmed_secret_is_wiped_after_a_day(sim, mirror, shop, rotate, operator):
    url = rotate().url
    sim.advance(24 * 3600)
    secrets.wipe_expired()

    assert mirror.all(Cutover)[0].secret is None
    assert "Hookwatch deleted its copy" in operator.get(url).text


@pytest.mark.parametrize("fault", [Fault.LOST, Fault.ERROR_AFTER, Fault.CUT])
def test_a_lost_reply_is_not_repeated_and_leads_to_rotating_again(sim, mirror, viewer, shop, rotate, fault):
    sim.faults.add(fault, path="rotate-secret")
    page = rotate()
    mirror.sync()

    assert "The old secret may no longer work" in page.text
    assert len(calls(sim, "rotate-secret")) == 1
    assert mirror.finding_kinds() == ["cutover", "unconfirmed_call"]
    assert len(viewer.get("/").texts("[data-kind]")) == 1
    again = page.press("Rotate again")
    assert shop.secret in again.text


def test_a_refused_call_changes_nothing_and_can_be_made_again(sim, shop, rotate):
    sim.faults.add(Fault.ERROR, path="rotate-secret", status=409)
    page = rotate()

    assert "The last try changed nothing" in page.text
    again = page.press("Rotate now")
    assert shop.secret in again.text


def test_a_call_left_in_flight_becomes_unknown_and_its_late_reply_is_kept(
    app, sim, shop, rotate, checklist, operator
):
    with reply_held(app, sim, "rotate-secret", rotate):
        assert "Waiting for the reply" in operator.get(checklist.url).text
        sim.advance(91)
        crashes.close_overdue(chains.following)
        page = operator.get(checklist.url)
        assert "Hookwatch stopped while it was waiting" in page.text
        page.press("Close the checklist").press("Rotate secret")

    assert shop.secret in operator.get(checklist.url).text


@pytest.mark.parametrize("in_a_new_checklist", [False, True])
def test_a_late_reply_never_brings_back_a_dead_secret(
    app, sim, mirror, shop, rotate, checklist, operator, in_a_new_checklist
):
    with reply_held(app, sim, "rotate-secret", rotate):
        dead = shop.secret
        sim.advance(91)
        crashes.close_overdue(chains.following)
        page = operator.get(checklist.url)
        if in_a_new_checklist:
            page = page.press("Close the checklist").press("Rotate secret")
            page = page.press("Rotate now", check=["store", "deploy"]).press("I have stored it")
            page.press("Close without evidence", gone="on")
        else:
            page.press("Rotate again")

    assert dead not in operator.get(checklist.url).html
    assert len(mirror.all(Cutover, closed_at=None)) == (0 if in_a_new_checklist else 1)


def test_a_stale_tab_cannot_wipe_a_newer_secret(shop, rotate):
    first = rotate()
    first.press("Rotate again")

    page = first.press("I have stored it")

    assert "rotated again since" in page.text
    assert shop.secret in page.text


def test_only_a_success_under_the_new_secret_verifies(sim, ish, mirror, shop, receiver, rotate, operator):
    ish.emit()
    sim.advance(5)
    page = rotate().press("I have stored it")
    sim.advance(2)
    [delivery] = ish.emit()
    sim.settle()
    mirror.sync()

    waiting = operator.get(page.url)
    assert "Waiting" in waiting.text
    assert "Retrying: 1." in waiting.text
    assert (
        "No delivery has proved"
        in waiting.press("Close without evidence", gone="on", without_evidence=None).text
    )

    receiver.secret = shop.secret
    sim.advance(40)
    mirror.sync()
    verified = operator.get(page.url)
    assert delivery.id in verified.text
    assert "Confirm that the old secret is gone" in verified.press("Finish").text
    verified.press("Finish", gone="on")
    assert str(mirror.audit("rotation.close")[0].detail) == f"Verified by delivery {delivery.id}."


def test_evidence_goes_by_the_providers_clock(monkeypatch, app, sim, ish, mirror, checklist):
    ish.emit()
    sim.advance(5)
    monkeypatch.setattr("dashboard.core.clock.source", lambda: sim.clock.now() - timedelta(minutes=10))
    operator = Visitor.signed_in(app, "operator", "slow-clock@example.com")
    page = operator.get(checklist.url).press("Rotate now", check=["store", "deploy"])
    page.press("I have stored it")
    mirror.sync()

    page = operator.get(page.url)
    assert "Finish" not in page.buttons
    assert "Closed without evidence" in page.press("Close without evidence", gone="on").text


def test_a_watch_only_connection_and_a_viewer_change_nothing(
    sim, mirror, shop, checklist, rotate, operator, viewer
):
    assert viewer.post(f"{checklist.url}/rotate", check=["store", "deploy"]).status == 403
    deactivation = operator.get(f"/endpoints/{shop.id}/deactivate")
    registration = operator.get("/endpoints/new").press("Continue", url="https://a.example.com")
    mirror.connection.watch_only = True
    db.session.commit()

    assert "is watch-only" in rotate().refusal
    assert "is watch-only" in deactivation.press("Deactivate", host="shop.example.com").refusal
    assert "is watch-only" in registration.press("Register on Ishtaran").refusal
    assert calls(sim, "webhook-endpoints") == []
