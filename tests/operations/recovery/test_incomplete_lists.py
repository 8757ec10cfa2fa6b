"""A list that lacks known rows could be hiding a redelivery, so nothing that depends on it is sent."""

import sys
from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.ledger import crashes
from dashboard.mirror.deliveries import chains
from dashboard.operations.recovery import actions, outcomes, previews, runner
from dashboard.providers.ishtaran import Ishtaran
from dashboard.simulator import Fault
from tests.support.dead_letters import sent
from tests.support.mirror import ACTOR, calls
from tests.support.visitor import Script, Visitor

HIDDEN = "an earlier redelivery could be hidden"


@pytest.fixture
def redelivered(mirror, sim, ish, shop, outage):
    """Three dead letters that a script has redelivered, unknown to Hookwatch, before two later events."""
    dead = outage(3)
    for each in dead:
        ish.redeliver(each.id)
    sim.advance(60)
    for _ in range(2):
        ish.add_delivery(shop, status=2, created_at=sim.clock.now())
    return dead


@pytest.fixture
def held(mirror, ish, outage):
    """A job that has held three dead letters back."""
    outage(3)
    ish.cap_list(0)
    job = mirror.start_job()
    mirror.run_jobs()
    return job


def while_waiting(job, act):
    """For `runner.run`: acts at each step in which the job is waiting for the list."""
    return lambda: job.awaiting_list and act()


@pytest.mark.parametrize("rows", [2, 0])
def test_what_a_script_redelivered_behind_a_capped_list_is_not_sent_again(
    mirror, viewer, sim, ish, redelivered, rows
):
    ish.cap_list(rows)
    job = mirror.start_job()
    mirror.run_jobs()

    assert not sent(sim)
    assert {mirror.chain(each).state for each in redelivered} == {"open"}
    page = viewer.get(f"/jobs/{job.id}")
    assert "Nothing sent" in page.texts("h1")[0]
    assert "3 dead letters were held back, and not sent" in page.text
    assert not page.main.select("#held button")
    for told in (
        page.text,
        *viewer.get("/jobs").texts("tbody tr"),
        *viewer.get("/dead-letters").texts(".remark"),
    ):
        assert HIDDEN in told


def test_a_list_that_lacks_newer_rows_vouches_for_nothing_older(mirror, sim, ish, shop, outage):
    dead = outage(3)
    ish.add_delivery(shop, status=2)
    mirror.sync()
    ish.redeliver(dead[0].id)
    ish.cap_list(3, keep="oldest")
    job = mirror.start_job()
    mirror.run_jobs()

    assert not sent(sim)
    assert "lacks newer deliveries" in outcomes.progress(job).reasons["held"]


def test_a_list_that_has_stopped_growing_gets_only_the_canary(mirror, sim, ish, redelivered):
    ish.cap_list(3, keep="oldest")
    job = mirror.start_job()

    runner.run(job.id, while_waiting(job, lambda: sim.advance(50)))

    assert sent(sim) == [redelivered[0].id]
    assert outcomes.progress(job).counts == {"recovered": 1, "held": 2}


def test_each_event_type_has_a_probe_of_its_own(mirror, sim, ish, shop, outage):
    """The canary shows in its own type's short list, while the other type's has stopped growing."""
    canary = ish.add_delivery(shop, "deposit.confirmed", created_at=sim.clock.now() - timedelta(days=2))
    dead = outage(30)
    third_type = ish.add_delivery(shop, "refund.executed", created_at=sim.clock.now() - timedelta(hours=6))
    mirror.sync()
    ish.cap_list(31, keep="oldest")
    ish.add_delivery(shop, status=2)
    for each in dead:
        ish.redeliver(each.id)
    sim.advance(600)
    job = mirror.start_job()

    runner.run(job.id, while_waiting(job, lambda: sim.advance(50)))

    assert sent(sim) == [canary.id, dead[0].id]
    assert outcomes.progress(job).counts == {"recovered": 2, "held": 30}
    assert mirror.chain(third_type).state == "open"


def test_probes_cost_one_read_for_each_event_type_and_no_wait(mirror, sim, ish, shop):
    types, start = (
        ["deposit.confirmed", "refund.executed", "withdrawal.failed"],
        sim.clock.now() - timedelta(days=1),
    )
    dead = [ish.add_delivery(shop, types[n % 3], created_at=start + timedelta(seconds=n)) for n in range(12)]
    mirror.sync()
    job, before = mirror.start_job(), len(calls(sim, "/deliveries", "GET"))

    runner.run(job.id, while_waiting(job, pytest.fail))

    assert sent(sim) == [each.id for each in dead]
    assert len(calls(sim, "/deliveries", "GET")) - before == 2 * len(types)


@pytest.mark.parametrize("script_seconds", [0, 4])
@pytest.mark.parametrize("interrupted", [False, True])
def test_a_first_reply_that_is_lost_is_a_probe_too(mirror, sim, ish, outage, script_seconds, interrupted):
    """A slow script's first row settles the lost call while its other rows are still to come."""
    dead = outage(6)
    ish.list_delay = 30
    for each in dead:
        ish.redeliver(each.id)
        sim.advance(script_seconds)
    sim.faults.add(Fault.LOST, times=3)
    job = mirror.start_job()
    if interrupted:
        runner.run(job.id, lambda: sent(sim) and actions.pause(job, ACTOR))
        actions.resume(job, ACTOR)

    runner.run(job.id, while_waiting(job, lambda: sim.advance(7)))

    assert sent(sim) == [dead[0].id]
    assert (job.state, outcomes.progress(job).counts["skipped"]) == ("done", 5)


def test_a_lost_probe_that_never_appears_pauses_the_job(mirror, operator, sim, outage):
    dead = outage(3)
    sim.faults.add(Fault.DROPPED)
    job = mirror.start_job()

    runner.run(job.id, while_waiting(job, lambda: sim.advance(50)))

    assert (sent(sim), job.halt, job.note.code) == ([dead[0].id], "provider", "job.probe_unconfirmed")
    operator.get(f"/jobs/{job.id}").press("Resume")
    mirror.run_jobs()
    assert outcomes.progress(job).counts == {"recovered": 2, "unconfirmed": 1}


@pytest.mark.parametrize(("crash_at", "waits"), [(0, True), (2, False)])
def test_a_crash_before_a_call_goes_out_does_not_pause_the_job(
    mirror, sim, outage, monkeypatch, crash_at, waits
):
    dead, redeliver, waited = outage(5), Ishtaran.redeliver, []
    job = mirror.start_job()
    with monkeypatch.context() as patch:
        patch.setattr(
            Ishtaran,
            "redeliver",
            lambda self, id: sys.exit() if id == dead[crash_at].id else redeliver(self, id),
        )
        with pytest.raises(SystemExit):
            mirror.run_jobs()
    sim.advance(91)
    crashes.close_overdue(chains.following)

    runner.run(job.id, while_waiting(job, lambda: waited.append(sim.advance(50))))

    assert (job.state, bool(waited)) == ("done", waits)
    assert outcomes.progress(job).counts == {"recovered": 4, "unconfirmed": 1}


def test_only_the_rows_that_have_aged_out_are_held_back(mirror, sim, outage):
    dead = outage(5)
    dead[0].hidden = dead[1].hidden = True
    job = mirror.start_job()
    mirror.run_jobs()

    assert sent(sim) == [each.id for each in dead[2:]]
    assert outcomes.progress(job).counts == {"recovered": 3, "held": 2}


def test_a_chain_is_held_back_if_its_first_delivery_has_left_the_list(mirror, sim, ish, shop, outage):
    [first] = outage(1)
    again = ish.add_delivery(shop, redelivered_from=first, created_at=first.created_at + timedelta(hours=6))
    mirror.sync()
    ish.cap_list(1)
    mirror.click_redeliver(again)
    mirror.run_jobs()

    assert not sent(sim)


def test_a_late_list_is_waited_for_once_and_shows_what_a_script_just_did(mirror, viewer, sim, ish, outage):
    dead = outage(8)
    ish.list_delay = 30
    ish.redeliver(dead[7].id)
    job, waits, later = mirror.start_job(), [], []

    def let_time_pass():
        if job.awaiting_list:
            waits.append((len(sent(sim)), viewer.get(f"/jobs/{job.id}").texts("#waiting")[0]))
            sim.advance(31)
        elif len(sent(sim)) == 4 and not later:
            later.append("The next read lacks the job’s last three redeliveries.")
            ish.list_delay = 90
            sim.advance(61)

    runner.run(job.id, let_time_pass)

    assert sent(sim) == [each.id for each in dead[:7]]
    assert [count for count, _ in waits] == [1]
    assert "waiting for Ishtaran’s list" in waits[0][1]
    assert outcomes.progress(job).counts == {"recovered": 7, "skipped": 1}


def test_a_click_soon_after_another_waits_for_the_list_and_is_then_sent(mirror, viewer, sim, ish, outage):
    dead = outage(2)
    ish.list_delay = 30
    mirror.click_redeliver(dead[0])
    mirror.run_jobs()
    job, remarks = mirror.click_redeliver(dead[1]), []

    def look_and_wait():
        remarks.extend(viewer.get("/dead-letters").texts(".remark"))
        sim.advance(31)

    runner.run(job.id, while_waiting(job, look_and_wait))

    assert "waiting for the provider’s list" in remarks[0]
    assert sent(sim) == [each.id for each in dead]


def test_a_lost_reply_whose_row_is_late_is_not_sent_again(mirror, operator, sim, ish, outage):
    [dead] = outage(1)
    ish.list_delay = 30
    sim.faults.add(Fault.LOST)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    mirror.sync()

    assert "Nothing to redeliver" in operator.get(f"/jobs/{mirror.preview().id}").text
    assert "Wait a few minutes" in operator.get(f"/deliveries/{dead.id}").texts("#last-look")[0]
    sim.advance(31)
    mirror.sync()
    assert (sent(sim), mirror.chain(dead).state) == ([dead.id], "recovered")


def test_a_clock_that_is_set_back_does_not_keep_an_old_read_good(mirror, sim, ish, outage, monkeypatch):
    dead = outage(5)
    job, done = mirror.start_job(), []

    def step_back():
        if len(sent(sim)) == 3 and not done:
            done.append(ish.redeliver(dead[4].id))
            monkeypatch.setattr(clock, "source", lambda: sim.clock.now() - timedelta(hours=1))

    runner.run(job.id, step_back)

    assert sent(sim) == [each.id for each in dead[:4]]


def test_one_click_can_be_overridden_on_purpose_and_once(mirror, operator, sim, ish, outage):
    [dead] = outage(1)
    ish.cap_list(0)
    operator.get("/dead-letters").press("Redeliver")
    mirror.run_jobs()
    decision = operator.get("/dead-letters").follow("Decide…")
    assert "process the event twice" in decision.text
    assert "Select the checkbox" in decision.press("Send it anyway").refusal

    sim.faults.add(Fault.ERROR, status=409)
    decision.press("Send it anyway", accept="on")
    mirror.run_jobs()
    assert "you loaded the page" in decision.press("Send it anyway", accept="on").refusal
    operator.get("/dead-letters").press("Redeliver")
    mirror.run_jobs()

    assert sent(sim) == [dead.id]
    [entry] = mirror.audit("job.override")
    assert (entry.actor, dead.id in str(entry.detail)) == (ACTOR, True)


def test_accepting_a_lost_reply_does_not_accept_an_incomplete_list_too(mirror, operator, sim, ish, outage):
    [dead] = outage(1)
    sim.faults.add(Fault.DROPPED)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    ish.cap_list(0)
    operator.get(f"/deliveries/{dead.id}").press("Send it again", accept="on")
    mirror.run_jobs()
    assert (len(sent(sim)), mirror.chain(dead).state) == (1, "unconfirmed")

    decision = operator.get(f"/deliveries/{dead.id}")
    assert HIDDEN in decision.text
    decision.press("Send it again", accept="on")
    mirror.run_jobs()
    assert (len(sent(sim)), mirror.chain(dead).state) == (2, "recovered")


def test_a_jobs_override_covers_only_what_it_held_back(mirror, operator, sim, ish, shop, held):
    ish.cap_list(None)
    later = ish.add_delivery(shop)
    mirror.sync()
    ish.cap_list(0)
    page = operator.get(f"/jobs/{held.id}")
    assert "Select the checkbox" in page.press("Send 3 dead letters anyway").refusal

    new_job = page.press("Send 3 dead letters anyway", accept="on")
    assert page.press("Send 3 dead letters anyway", accept="on").refusal
    mirror.run_jobs()

    assert len(sent(sim)) == 3
    assert later.id not in sent(sim)
    assert f"{ACTOR} accepted" in new_job.texts("#overridden")[0]
    [entry] = mirror.audit("job.override")
    assert f"3 dead letters, held back by job {held.id}" in str(entry.detail)


def test_an_override_from_an_old_tab_is_refused_if_the_set_has_changed(app, mirror, operator, sim, ish, held):
    page = operator.get(f"/jobs/{held.id}")
    colleague = Visitor.signed_in(app, "admin")
    preview = colleague.post("/jobs/ticked", purpose="dismiss", ids=ish.deliveries()[0].id)
    preview.press("Dismiss 1 dead letter", reason="The app has it")

    again = page.press("Send 3 dead letters anyway", accept="on")
    mirror.run_jobs()

    assert "has changed" in again.refusal
    assert "Send 2 dead letters anyway" in again.buttons
    assert not sent(sim)
    new_job = again.press("Send 2 dead letters anyway", accept="on")
    mirror.run_jobs()
    assert operator.get(new_job.url).texts("h1 .badge") == ["All delivered"]


def test_an_override_still_skips_a_redelivery_that_can_be_seen(mirror, operator, sim, ish, held):
    dead = ish.deliveries()
    ish.redeliver(dead[0].id)
    ish.cap_list(1)
    operator.get(f"/jobs/{held.id}").press("Send 3 dead letters anyway", accept="on")
    mirror.run_jobs()

    assert sent(sim) == [each.id for each in dead[1:3]]


def test_reading_the_list_again_is_no_override(mirror, operator, sim, ish, held):
    ish.cap_list(1)
    operator.get(f"/jobs/{held.id}").press("Read Ishtaran’s list again, and send what is safe")
    mirror.run_jobs()

    assert sent(sim) == [ish.deliveries()[2].id]
    assert not mirror.audit("job.override")


def test_the_api_says_why_and_overrides_only_by_naming_the_job(app, mirror, sim, held):
    api = Script(app, "operator")
    job = api.get(f"/api/v1/redeliveries/{held.id}").json
    assert (job["state"], job["outcome"], job["fates"]["held"]) == ("done", "nothing_sent", 3)
    assert HIDDEN in job["warnings"][0]
    assert "twice" in job["warnings"][0]

    for body in (
        {"filter": {"state": "open"}, "acceptDuplicates": True},
        {"heldIn": held.id, "acceptDuplicates": "no"},
        {"heldIn": held.id, "ids": ["a"]},
    ):
        assert api.post("/api/v1/redeliveries", body).status_code == 400
    api.post("/api/v1/redeliveries", {"heldIn": held.id})
    mirror.run_jobs()
    assert not sent(sim)

    job = api.post("/api/v1/redeliveries", {"heldIn": held.id, "acceptDuplicates": True}).json
    mirror.run_jobs()
    assert (job["overriddenBy"], len(sent(sim))) == ("token operator script", 3)


def test_yes_alone_never_overrides(hookwatch, mirror, sim, ish, outage):
    outage(2)
    ish.cap_list(0)

    refused = hookwatch("redeliver", "--all", "--yes")
    assert HIDDEN in refused.error
    assert "hookwatch redeliver --held-in 1 --accept-duplicates" in refused.error
    assert hookwatch("redeliver", "--held-in", "1", "--yes").failed
    assert hookwatch("redeliver", "--all", "--accept-duplicates", "--yes").failed
    assert not sent(sim)

    accepted = hookwatch("redeliver", "--held-in", "1", "--accept-duplicates", "--yes")
    assert (accepted.failed, len(sent(sim))) == (False, 2)
    assert [each.actor for each in mirror.audit("job.override")] == ["command line"]


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize(("overridden", "database_lost"), [(False, True), (True, True), (True, False)])
def test_what_was_sent_before_a_restore_is_not_sent_again(
    hookwatch, stop, settings, mirror, sim, ish, held, overridden, database_lost
):
    job = previews.held_in(held, ACTOR)
    actions.start(job, ACTOR, 1000, accept_duplicates=overridden)
    hookwatch("backup", "backup.db")
    ish.cap_list(None)
    mirror.run_jobs()
    ish.cap_list(0)
    sim.advance(600)

    stop()
    for file in settings.data_dir.glob("hookwatch.db*") if database_lost else []:
        file.unlink()
    assert not hookwatch("restore", "backup.db").failed
    mirror.sync()
    actions.resume(job, ACTOR)
    mirror.run_jobs()

    assert len(sent(sim)) == 3
    assert outcomes.progress(job).counts == {"held" if database_lost else "skipped": 3}
