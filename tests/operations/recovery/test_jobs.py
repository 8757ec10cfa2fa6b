import time
from collections import Counter

import pytest

from dashboard.core.errors import UserError
from dashboard.mirror.deliveries.models import Chain
from dashboard.operations.recovery import actions, brake, outcomes, queries, runner
from dashboard.operations.recovery.models import Stage
from dashboard.simulator import Fault
from tests.support.dead_letters import sent
from tests.support.mirror import ACTOR, calls
from tests.support.waiting import at_once


def states(mirror):
    return Counter(chain.state for chain in mirror.all(Chain))


def test_three_clicks_recover_an_outage_oldest_first(mirror, operator, sim, ish, outage):
    ish.newest_first = True
    dead = outage(30)

    preview = operator.get("/").follow("Recover").press("Redeliver 30 dead letters…")
    assert "The oldest event is 24 hr old" in preview.text
    assert "your app may process that event twice" in preview.text
    assert not sent(sim)
    job_page = preview.press("Redeliver 30 dead letters", per_second="1000")
    preview.press("Redeliver 30 dead letters")
    mirror.run_jobs()

    assert sent(sim) == [each.id for each in dead]
    assert len(calls(sim, "/deliveries", "GET")) == 3  # The first sync, and before and after the canary.
    statement = operator.get(job_page.url).texts("#statement pre")[0]
    assert "- Delivered: 30" in statement
    assert "none of them is unresolved" in statement
    assert operator.get("/").main.select(".all-clear")


def test_a_receiver_that_is_still_down_gets_one_canary_and_nothing_more(
    mirror, operator, sim, receiver, outage
):
    outage(40)
    receiver.fail(503)
    job = mirror.start_job()
    mirror.run_jobs()
    mirror.run_jobs()

    assert len(sent(sim)) == len(receiver.received) == 1
    page = operator.get(f"/jobs/{job.id}")
    assert "The canary to shop.example.com/hooks failed" in page.text
    assert "503" in page.text

    page.press("Try another canary")
    mirror.run_jobs()
    assert (len(sent(sim)), job.halt) == (2, "canary")
    assert "has changed since" in page.press("Send 39 dead letters anyway").text

    receiver.mend()
    operator.get(page.url).press("Try another canary")
    mirror.run_jobs()
    assert job.state == "done"
    assert outcomes.progress(job).counts == {"recovered": 38, "retrying": 2}


def test_each_endpoint_has_a_canary_and_the_rest_wait_for_all(mirror, sim, ish, receiver, outage):
    healthy = ish.add_endpoint("https://ledger.example.com/hooks")
    firsts = {outage(10)[0].id, outage(10, healthy)[0].id}
    sim.auto = False
    receiver.fail(503)
    job = mirror.start_job()

    runner.run(job.id, on_step=lambda: len(sent(sim)) == 2 and sim.settle())

    assert set(sent(sim)) == firsts
    assert job.halt == "canary"


def test_a_chain_that_has_failed_a_redelivery_is_not_the_canary(mirror, sim, ish, shop, outage):
    dead = outage(3)
    again = ish.add_delivery(shop, redelivered_from=dead[0])
    mirror.sync()
    mirror.start_job()
    mirror.run_jobs()

    assert sent(sim) == [dead[1].id, again.id, dead[2].id]


def test_a_receiver_that_fails_midway_trips_the_brake(mirror, sim, receiver, outage):
    outage(200)
    receiver.fail_after(50)
    job = mirror.start_job()
    mirror.run_jobs()

    assert job.halt == "brake"
    assert 50 + brake.TOLERANCE <= len(sent(sim)) <= 50 + brake.TOLERANCE + brake.WINDOW

    before = len(sent(sim))
    actions.resume(job, ACTOR)
    mirror.run_jobs()
    assert (len(sent(sim)), job.halt) == (before + 1, "canary")


def test_going_on_regardless_drops_one_guard_at_a_time(mirror, sim, receiver, outage):
    outage(60)
    receiver.fail(503)
    job = mirror.start_job()
    mirror.run_jobs()
    actions.resume(job, ACTOR, regardless=True)
    mirror.run_jobs()
    assert job.halt == "brake"
    assert len(sent(sim)) <= 1 + brake.TOLERANCE + brake.WINDOW

    actions.resume(job, ACTOR, regardless=True)
    mirror.run_jobs()

    assert (job.state, len(sent(sim))) == ("done", 60)
    assert [each.detail.code for each in mirror.audit("job.resume")] == [
        "job.resumed_without_canary",
        "job.resumed_without_brake",
    ]


def test_only_a_few_are_out_with_no_outcome_seen(mirror, sim, outage):
    outage(60)
    sim.auto = False
    job, steps = mirror.start_job(), Counter()

    def deliver_only_the_canary():
        steps[count := len(sent(sim))] += 1
        if count == 1:
            sim.settle()
        elif steps[count] > 3:
            sim.clock.advance(200)

    runner.run(job.id, deliver_only_the_canary)

    assert (len(sent(sim)), job.halt) == (1 + brake.WINDOW, "no_outcome")


def test_it_goes_on_past_lost_replies_and_leaves_the_unconfirmed_to_a_person(mirror, sim, ish, outage):
    dead = outage(20)
    sim.faults.add(Fault.LOST, dead[0].id)
    sim.faults.add(Fault.DROPPED, dead[7].id)
    job = mirror.start_job()
    mirror.run_jobs()

    assert sent(sim) == [each.id for each in dead]
    assert outcomes.progress(job).counts == {"recovered": 19, "unconfirmed": 1}
    assert mirror.chain(dead[7]).state == "unconfirmed"


def test_a_provider_that_answers_nothing_does_not_make_thousands_unconfirmed(mirror, sim, outage):
    outage(50)
    sim.faults.add(Fault.ERROR, times=None)
    job = mirror.start_job()
    runner.run(job.id, lambda: job.awaiting_list and sim.advance(50))

    assert job.halt == "provider"
    assert states(mirror)["unconfirmed"] == 1


def test_a_provider_that_stops_answering_trips_the_brake(mirror, sim, outage):
    for each in outage(50)[1:]:
        sim.faults.add(Fault.ERROR, f"{each.id}/redeliver")
    job = mirror.start_job()
    mirror.run_jobs()

    assert job.halt == "provider"
    assert brake.TOLERANCE <= states(mirror)["unconfirmed"] <= brake.TOLERANCE + brake.WINDOW


def test_the_set_is_frozen_at_the_preview(mirror, sim, ish, shop, outage):
    dead = outage(3)
    job = mirror.preview()
    later = ish.add_delivery(shop)
    ish.add_delivery(shop, redelivered_from=dead[1])
    mirror.sync()

    actions.start(job, ACTOR, 1000)
    mirror.run_jobs()

    assert sent(sim) == [dead[0].id, dead[2].id]
    assert outcomes.progress(job).counts == {"recovered": 2, "skipped": 1}
    assert mirror.chain(later).state == mirror.chain(dead[1]).state == "open"


def test_overlapping_jobs_send_each_chain_once(app, mirror, sim, outage):
    dead = outage(40)
    ids = [mirror.preview().id for _ in range(3)]

    def start_and_run(job_id):
        actions.start(queries.get(job_id), ACTOR, 1000)
        runner.run(job_id)

    assert at_once(app, *(lambda key=key: start_and_run(key) for key in ids)) == [None] * 3
    assert sorted(sent(sim)) == sorted(each.id for each in dead)


@pytest.mark.parametrize("interruption", ["a pause", "a minute"])
def test_it_looks_again_after(mirror, sim, ish, outage, interruption):
    dead = outage(6)
    job, done = mirror.start_job(), []

    def interrupt():
        if len(sent(sim)) == 3 and not done:
            done.append(ish.redeliver(dead[5].id))
            if interruption == "a pause":
                actions.pause(job, ACTOR)
                actions.resume(job, ACTOR)
            else:
                sim.advance(61)

    runner.run(job.id, interrupt)

    assert sent(sim) == [each.id for each in dead[:5]]


def test_pause_holds_and_cancel_opens_the_rest(mirror, operator, sim, outage):
    outage(10)
    job = mirror.start_job()
    runner.run(job.id, lambda: len(sent(sim)) == 4 and operator.get(f"/jobs/{job.id}").press("Pause"))
    mirror.run_jobs()
    assert len(sent(sim)) == 4

    page = operator.get(f"/jobs/{job.id}").press("Cancel the rest")
    sim.settle()
    mirror.sync()

    assert "Not sent, because the job was cancelled: 6" in page.text
    assert states(mirror) == {"recovered": 4, "open": 6}
    with pytest.raises(UserError, match="is cancelled"):
        actions.resume(job, ACTOR)
    mirror.start_job()
    mirror.run_jobs()
    assert len(sent(sim)) == len(set(sent(sim))) == 10


def test_it_waits_its_turn_between_sends(mirror, sim, outage, monkeypatch):
    outage(3)
    job, rests = mirror.start_job(per_second=0.01), []
    monkeypatch.setattr(runner, "_rest", lambda seconds: rests.append(seconds) or time.sleep(0))

    runner.run(job.id, lambda: len(rests) == 50 and actions.pause(job, ACTOR))

    assert len(sent(sim)) == 1
    assert queries.has_items(job, [Stage.QUEUED])


def test_an_endpoint_deactivated_midway_is_skipped(mirror, sim, ish, shop, outage):
    outage(5)
    job = mirror.start_job()
    ish.deactivate(shop)
    mirror.sync()
    mirror.run_jobs()

    assert not sent(sim)
    assert outcomes.progress(job).counts == {"skipped": 5}
    assert states(mirror) == {"open": 5}


def test_jobs_are_marked_on_the_chart(mirror, viewer, shop, outage):
    outage(2)
    job = mirror.start_job()

    for page in ("/", f"/endpoints/{shop.id}"):
        assert f'"label": "Job {job.id}"' in viewer.get(page).soup.select_one("[data-chart]")["data-chart"]
