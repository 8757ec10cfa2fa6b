"""What capture is known to have missed, and what only looks missed."""

import pytest

from dashboard.mirror.events import confirming, retention
from dashboard.mirror.events.models import Event
from dashboard.simulator.signing import sign_ishtaran
from tests.support.processes import http


@pytest.fixture
def fail(sim, ish, capture):
    """Has capture refuse an event, and returns its delivery to capture, which is retrying."""

    def emit():
        secret = capture.secret
        ish.rotate(capture)
        _, delivery = ish.emit()
        sim.settle()
        return delivery, secret

    return emit


@pytest.fixture
def stored_but_dead(sim, ish, capture, fail, catch_up):
    """Capture commits the event, and the provider never hears so."""
    delivery, secret = fail()
    ish.exhaust(capture)
    capture.secret = secret
    message = sign_ishtaran(secret, int(sim.clock.now().timestamp()), delivery.event.body, delivery.id)
    assert http().post(capture.url, message.body, headers=message.headers).ok
    catch_up()
    return delivery


def test_turning_it_off_warns_of_the_gaps_and_keeps_them(sim, ish, capture, fail, catch_up, admin):
    old_tab = admin.get("/capture")
    fail()
    ish.exhaust(capture)
    fail()
    catch_up()

    warned = old_tab.press("Turn off")
    assert "gaps has changed" in warned.refusal
    assert "still missing 2 events" in warned.soup.select_one("[data-confirm]")["data-confirm"]
    warned.press("Turn off")
    catch_up(60)

    off = admin.get("/capture")
    on_again = off.follow("Turn capture on…").press("Turn capture on for Ishtaran")
    for page in (off, on_again):
        assert "1 event never reached capture. That capture was turned off" in page.text
        assert "cancelled 1 delivery that had not reached capture" in page.text


def test_an_ari_captures_suspension_stays_a_gap_once_it_is_off(sim, ari_capture, catch_up, admin):
    sim.ari.suspend(ari_capture)
    catch_up()

    page = admin.get("/capture?connection=ARi").press("Turn off")

    assert "ARi Off" in page.texts("h2")
    assert "Those events were discarded" in page.text


@pytest.mark.engines("sqlite", "postgresql")
def test_a_stored_event_whose_delivery_died_is_never_called_missed(stored_but_dead, catch_up, admin):
    catch_up(31 * 86_400)
    retention.drop_expired()
    admin.sign_in("admin@example.com")

    page = admin.get("/capture")
    assert "never reached capture" not in page.text
    assert "1 delivery to capture ran out of retries, but Hookwatch has the payload" in page.text
    assert "still missing" not in page.html


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("confirmed_by", ["the provider", "the mirror"])
def test_its_redelivery_is_the_same_event(
    sim, ish, mirror, stored_but_dead, catch_up, operator, confirmed_by
):
    again = ish.redeliver(stored_but_dead.id)
    sim.settle()
    assert len(mirror.all(Event)) == 2
    if confirmed_by == "the provider":
        confirming.confirm_all()
    catch_up()

    [event] = mirror.all(Event)
    assert (event.provider_id, event.body) == (stored_but_dead.id, stored_but_dead.event.body)
    assert len(operator.get(f"/events?q={again.id}").texts("tbody tr")) == 1
    assert stored_but_dead.id in operator.get(f"/events/{again.id}").text
    assert "Hookwatch does not have" not in operator.get("/capture").text
