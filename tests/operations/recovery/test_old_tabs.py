"""A form acts on what its reader saw, or on nothing."""

import pytest

from dashboard.mirror.deliveries.models import Chain
from dashboard.operations.recovery import actions
from dashboard.operations.recovery.models import Purpose
from dashboard.simulator import Fault
from tests.support.dead_letters import dismiss
from tests.support.mirror import ACTOR


def test_a_small_preview_lists_the_ids_that_it_will_send(operator, outage):
    dead = outage(3)

    preview = operator.post("/jobs/ticked", purpose="redeliver", ids=[dead[2].id, dead[0].id])

    assert preview.texts("#chosen code") == [dead[0].id, dead[2].id]


def test_a_newer_failure_is_not_dismissed(mirror, operator, ish, shop, outage):
    [dead] = outage(1)
    old_tab = operator.get("/dead-letters")
    assert old_tab.main.select_one("[data-open=dismiss]")["data-id"] == dead.id
    ish.add_delivery(shop, redelivered_from=dead)
    mirror.sync()

    again = dismiss(old_tab, "Settled by hand")

    assert "has changed" in again.refusal
    assert mirror.chain(dead).state == "open"
    assert not dismiss(again, "Settled by hand").refusal


def test_a_newer_lost_reply_is_not_dismissed(mirror, operator, admin, sim, outage):
    [dead] = outage(1)
    sim.faults.add(Fault.DROPPED, times=2)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    old_tab = operator.get(f"/deliveries/{dead.id}")
    admin.get(old_tab.url).press("Send it again", accept="on")
    mirror.run_jobs()

    assert "has changed" in dismiss(old_tab, "The log has it").refusal
    assert mirror.chain(dead).state == "unconfirmed"


def test_a_colleagues_newer_dismissal_is_not_undone(mirror, operator, admin, outage):
    [dead] = outage(1)
    dismiss(operator.get("/dead-letters"), "A mistake")
    old_tab = operator.get("/dead-letters?state=dismissed")
    admin.get(old_tab.url).press("Undo")
    dismiss(admin.get("/dead-letters"), "Settled by hand")

    assert "has changed" in old_tab.press("Undo").refusal
    assert mirror.chain(dead).dismissal.reason == "Settled by hand"


def test_the_second_to_start_a_job_is_told_whose_pace_it_has(mirror, operator, admin, outage):
    outage(2)
    job = mirror.preview()
    old_tab, first = operator.get(f"/jobs/{job.id}"), admin.get(f"/jobs/{job.id}")
    first.press("Redeliver 2 dead letters", per_second="100")

    refusal = old_tab.press("Redeliver 2 dead letters", per_second="1").refusal

    assert "admin@example.com has already started this job, at 100 a second" in refusal
    assert not first.press("Redeliver 2 dead letters", per_second="100").refusal
    assert job.per_second == 100


def test_the_second_to_dismiss_is_told_whose_reason_it_has(mirror, operator, admin, outage):
    outage(2)
    url = f"/jobs/{mirror.preview(Purpose.DISMISS).id}"
    old_tab, first = operator.get(url), admin.get(url)
    done = first.press("Dismiss 2 dead letters", reason="Reconciled")

    assert "“Reconciled”" in old_tab.press("Dismiss 2 dead letters", reason="Test data").refusal
    assert not first.press("Dismiss 2 dead letters", reason="Reconciled").refusal
    done.press("Undo 2 dismissals")
    assert first.press("Dismiss 2 dead letters", reason="Reconciled").refusal


@pytest.mark.parametrize("button", ["Pause", "Cancel the rest", "Resume"])
def test_a_job_that_a_colleague_has_steered_since_is_left_alone(mirror, operator, outage, button):
    outage(2)
    job = mirror.start_job()
    steps = [actions.pause, actions.resume]
    if button == "Resume":
        actions.pause(job, ACTOR)
        steps.reverse()
    old_tab, before = operator.get(f"/jobs/{job.id}"), job.state
    for step in steps:
        step(job, "admin@example.com")

    assert f"Job {job.id} has changed" in old_tab.press(button).refusal
    assert job.state == before


def test_undoing_a_bulk_dismissal_undoes_only_what_the_button_named(mirror, operator, admin, outage):
    outage(3)
    preview = operator.get(f"/jobs/{mirror.preview(Purpose.DISMISS).id}")
    old_tab = preview.press("Dismiss 3 dead letters", reason="Reconciled")
    admin.get("/dead-letters?state=dismissed").press("Undo")
    dismiss(admin.get("/dead-letters"), "Refunded by hand")

    again = old_tab.press("Undo 3 dismissals")
    assert "has changed" in again.refusal
    again.press("Undo 2 dismissals")

    assert [each.dismissal.reason for each in mirror.all(Chain, state="dismissed")] == ["Refunded by hand"]
