import pytest

from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.ledger import crashes
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries import chains
from dashboard.operations.recovery import runner
from dashboard.operations.recovery.models import Job
from dashboard.providers.ishtaran import Ishtaran
from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.waiting import at_once


@pytest.fixture
def dead(mirror, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    return dead


def copies(ish, dead):
    return [each for each in ish.deliveries() if each.redelivered_from_id == dead.id]


def test_one_click_recovers_it(mirror, operator, ish, receiver, dead):
    page = operator.get("/dead-letters?eventType=settlement.*").press("Redeliver")
    assert page.url == "/dead-letters?eventType=settlement.*"
    assert mirror.chain(dead).state == "redelivering"

    mirror.run_jobs()

    assert mirror.chain(dead).state == "recovered"
    assert [each.delivery_id for each in receiver.received] == [copies(ish, dead)[0].id]
    [entry] = mirror.audit("delivery.redeliver")
    assert (entry.actor, entry.target, entry.outcome) == ("operator@example.com", dead.id, "succeeded")
    assert "Recovered" in operator.refresh(f"/dead-letters?rows={mirror.chain(dead).id}").texts("tbody tr")[0]


def test_a_double_click_sends_once(mirror, operator, sim, dead):
    page = operator.get("/dead-letters")
    page.press("Redeliver")
    assert "already queued" in page.press("Redeliver").text
    mirror.run_jobs()
    assert "It has been delivered" in page.press("Redeliver").text
    mirror.run_jobs()

    assert len(calls(sim, "/redeliver")) == 1


def test_operators_and_workers_who_race_send_once(app, mirror, sim, dead):
    results = at_once(app, *[lambda: mirror.click_redeliver(dead).id] * 6)
    [job_id] = [each for each in results if not isinstance(each, UserError)]

    assert at_once(app, *[lambda: runner.run(job_id)] * 4) == [None] * 4
    assert len(calls(sim, "/redeliver")) == 1


def test_one_that_fails_again_is_one_row_and_a_stale_page_sends_nothing(
    mirror, operator, sim, ish, receiver, dead
):
    receiver.fail(500)
    stale = operator.get("/dead-letters")
    stale.press("Redeliver")
    mirror.run_jobs()
    assert "attempt 1 failed" in operator.get("/dead-letters").text
    sim.advance(6 * 3600)
    mirror.sync()

    assert "failed again" in stale.press("Redeliver").text
    [row] = operator.get("/dead-letters").texts("tbody tr")
    assert "Failed again" in row
    receiver.mend()
    operator.get("/dead-letters").press("Redeliver")
    mirror.run_jobs()
    assert [call.path.split("/")[3] for call in calls(sim, "/redeliver")] == [
        dead.id,
        copies(ish, dead)[0].id,
    ]
    assert (mirror.chain(dead).state, mirror.chain(dead).redeliveries) == ("recovered", 2)


@pytest.mark.parametrize("fault", [Fault.LOST, Fault.CUT, Fault.ERROR_AFTER])
def test_a_lost_reply_is_settled_by_looking(mirror, sim, ish, dead, fault):
    sim.faults.add(fault)
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    [call] = mirror.all(Operation)
    assert (call.state, call.result) == ("succeeded", copies(ish, dead)[0].id)
    assert len(calls(sim, "/redeliver")) == 1
    assert [(each.actor, each.outcome) for each in mirror.audit("delivery.redeliver")] == [
        ("operator@example.com", "unknown"),
        ("operator@example.com", "succeeded"),
    ]


@pytest.mark.parametrize("fault", [Fault.DROPPED, Fault.ERROR, Fault.HTML, Fault.REDIRECT])
def test_if_looking_finds_nothing_a_person_decides(mirror, operator, sim, dead, fault):
    sim.faults.add(fault)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    mirror.sync()
    assert mirror.chain(dead).state == "unconfirmed"
    with pytest.raises(UserError, match="a person must decide"):
        mirror.click_redeliver(dead)

    decision = operator.get("/dead-letters").follow("Decide…")
    assert "process the event twice" in decision.text
    assert "Select the checkbox" in decision.press("Send it again").text
    assert len(calls(sim, "/redeliver")) == 1
    sim.faults.add(fault)
    decision.press("Send it again", accept="on")
    mirror.run_jobs()
    assert "you loaded the page" in decision.press("Send it again", accept="on").text
    mirror.run_jobs()

    assert len(calls(sim, "/redeliver")) == 2
    assert [each.actor for each in mirror.audit("call.override")] == ["operator@example.com"]


def test_an_expired_token_or_a_429_is_sent_again(mirror, sim, ish, dead):
    sim.faults.add(Fault.ERROR, status=401)
    sim.faults.add(Fault.RATE_LIMIT, times=6)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    assert mirror.all(Operation)[0].state == "pending"
    mirror.run_jobs()

    assert len(copies(ish, dead)) == 1
    assert mirror.chain(dead).state == "recovered"


def test_a_refusal_is_shown_and_frees_the_button(mirror, operator, sim, dead):
    sim.faults.add(Fault.ERROR, status=409)
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    page = operator.get("/dead-letters")
    assert "Not sent. Ishtaran refused the call (409)" in page.text
    page.press("Redeliver")
    mirror.run_jobs()
    assert mirror.chain(dead).state == "recovered"


@pytest.mark.parametrize("receiver_works", [True, False])
def test_a_redelivery_made_outside_since_the_last_pass_is_not_repeated(
    mirror, sim, ish, receiver, dead, receiver_works
):
    if not receiver_works:
        receiver.fail(500)
    mirror.click_redeliver(dead)
    ish.redeliver(dead.id)
    sim.settle()
    mirror.run_jobs()

    assert not calls(sim, "/redeliver")
    assert mirror.chain(dead).state == ("recovered" if receiver_works else "redelivering")


def test_an_outside_redelivery_that_cannot_be_read_still_holds_it_back(mirror, operator, sim, ish, dead):
    ish.redeliver(dead.id).overrides = {"createdAt": None}
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    assert not calls(sim, "/redeliver")
    assert "could not be read mentions it" in operator.get("/dead-letters").text


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.CUT])
def test_if_the_read_before_fails_nothing_is_sent(mirror, operator, sim, dead, fault):
    sim.faults.add(fault, "eventType=", times=None)
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    assert not calls(sim, "/redeliver")
    page = operator.get("/dead-letters")
    assert "Not sent" in page.text
    assert "Redeliver" in page.buttons


@pytest.mark.parametrize("reached_provider", [True, False])
def test_a_crash_in_flight_is_never_sent_again(mirror, sim, ish, dead, monkeypatch, reached_provider):
    def die(_provider, delivery_id):
        if reached_provider:
            ish.redeliver(delivery_id)
            sim.settle()
        raise SystemExit

    mirror.click_redeliver(dead)
    with monkeypatch.context() as patch:
        patch.setattr(Ishtaran, "redeliver", die)
        with pytest.raises(SystemExit):
            mirror.run_jobs()
    assert mirror.all(Operation)[0].state == "in_flight"

    sim.advance(91)
    crashes.close_overdue(chains.following)
    assert mirror.chain(dead).state == "unconfirmed"
    mirror.run_jobs()

    assert not calls(sim, "/redeliver")
    assert mirror.chain(dead).state == ("recovered" if reached_provider else "unconfirmed")
    assert mirror.all(Job)[0].state == "done"


def test_a_late_reply_is_still_recorded_and_no_transaction_is_open_meanwhile(
    app, mirror, sim, dead, monkeypatch
):
    redeliver, seen = Ishtaran.redeliver, []

    def answer_late(provider, delivery_id):
        new_id = redeliver(provider, delivery_id)
        seen.append(db.session().in_transaction())
        sim.advance(91)
        at_once(app, lambda: crashes.close_overdue(chains.following))
        seen.extend(at_once(app, lambda: mirror.chain(dead).state))
        return new_id

    monkeypatch.setattr(Ishtaran, "redeliver", answer_late)
    mirror.click_redeliver(dead)
    mirror.run_jobs()

    assert seen == [False, "unconfirmed"]
    assert mirror.chain(dead).state == "recovered"


def test_an_inactive_endpoint_says_why_not(mirror, operator, ish, shop, dead):
    ish.deactivate(shop)
    mirror.sync()

    page = operator.get("/dead-letters")
    assert "cannot be redelivered, because the endpoint is not active" in page.text
    assert "Its endpoint is inactive" in operator.get(f"/deliveries/{dead.id}").text
    assert not [label for label in page.buttons if label.startswith("Redeliver")]
    assert operator.post(f"/dead-letters/{dead.id}/redeliver").status == 409


def test_watch_only_holds_even_for_what_is_already_queued(mirror, operator, sim, dead):
    mirror.click_redeliver(dead)
    mirror.connection.watch_only = True
    mirror.run_jobs()

    assert "watch-only" in operator.post(f"/dead-letters/{dead.id}/redeliver").text
    assert not calls(sim, "/redeliver")
    assert mirror.chain(dead).state == "open"


def test_the_row_gives_the_age_and_warns_after_any_observed_time_out(
    mirror, operator, sim, ish, shop, receiver, dead
):
    assert "5 h" in operator.get("/dead-letters").texts(".age")[0]
    receiver.fail("timeout")
    ish.emit("refund.executed")
    sim.settle()
    mirror.sync()
    receiver.fail(503)
    sim.advance(6 * 3600)
    mirror.sync()

    remarks = operator.get("/dead-letters").texts(".remark")
    assert ["your app may already have processed this" in each for each in remarks] == [True, False]
