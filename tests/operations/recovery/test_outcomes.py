"""Pages, the API and the command say what happened to a redelivery, and nothing else."""

import csv

import pytest

from dashboard.core.database import db
from dashboard.core.leases import stopping
from dashboard.operations.recovery import actions, outcomes, queries, runner
from dashboard.operations.recovery.models import Purpose
from dashboard.simulator import Fault
from tests.support.dead_letters import sent
from tests.support.mirror import ACTOR
from tests.support.visitor import Script


@pytest.fixture
def unconfirmed(mirror, sim, outage):
    [dead] = outage(1)
    sim.faults.add(Fault.DROPPED)
    mirror.click_redeliver(dead)
    mirror.run_jobs()
    return dead


def exported(visitor, job):
    text = visitor.send("GET", f"/jobs/{job.id}.csv").data.decode("utf-8-sig")
    return [(row["fate"], row["reason"]) for row in csv.DictReader(text.splitlines())]


def test_an_unconfirmed_chain_says_when_sync_last_managed_to_look(mirror, viewer, sim, unconfirmed):
    def after_ten_minutes():
        sim.advance(600)
        mirror.sync()
        return viewer.get(f"/deliveries/{unconfirmed.id}").texts("#last-look")[0]

    sim.faults.add(Fault.ERROR, "/deliveries", times=None)
    assert after_ten_minutes() == (
        "Sync has not read this endpoint’s whole list since then. It last did 10 min ago. Sync is down."
    )
    sim.faults.clear()
    assert (
        after_ten_minutes() == "Sync last read this endpoint’s whole list 0 sec ago, and saw no new delivery."
    )
    sim.faults.add(Fault.ERROR, "/deliveries", times=None)
    assert "whole list 10 min ago" in after_ten_minutes()


def test_sending_again_with_the_provider_down_says_not_sent_and_why(mirror, operator, sim, unconfirmed):
    sim.faults.add(Fault.ERROR, "/deliveries", times=None)
    decision = operator.get(f"/deliveries/{unconfirmed.id}").press("Send it again", accept="on")
    mirror.run_jobs()

    for url in (decision.url, "/dead-letters"):
        assert "Not sent again. Ishtaran had an error of its own (503" in operator.get(url).text
    assert mirror.chain(unconfirmed).state == "unconfirmed"


def test_a_watch_only_connection_offers_no_way_to_redeliver(mirror, operator, unconfirmed):
    mirror.connection.watch_only = True
    db.session.commit()

    paste = operator.get("/jobs/paste")
    assert paste.buttons == ["Preview a dismissal"]
    assert "is watch-only" in paste.text
    assert operator.get(f"/deliveries/{unconfirmed.id}").buttons == ["Dismiss"]


def test_an_archived_connection_offers_no_redelivery_of_a_paste(mirror, operator):
    connection = mirror.connection
    connection.password = None
    db.session.commit()

    paste = operator.get("/jobs/paste", query_string={"connection": connection.name})

    assert paste.buttons == ["Preview a dismissal"]
    assert "is archived" in paste.text


def test_a_job_with_something_to_send_has_time_left(mirror, viewer, outage):
    outage(2)

    assert "about 1 sec left" in viewer.get(f"/jobs/{mirror.start_job().id}").text


def test_a_job_that_waits_on_a_429_says_until_when(app, mirror, viewer, sim, outage):
    outage(3)
    sim.faults.add(Fault.RATE_LIMIT, seconds=600)
    job = mirror.start_job()
    mirror.run_jobs()

    page = viewer.get(f"/jobs/{job.id}")
    until = Script(app, "viewer").get(f"/api/v1/redeliveries/{job.id}").json["waitingUntil"]
    assert page.texts("h1 .badge") == viewer.get("/jobs").texts("tbody .badge") == ["Waiting"]
    assert page.main.select_one("#waiting time")["datetime"] == until
    assert " left" not in page.text
    assert "which must wait until" in viewer.get("/dead-letters").text


def test_the_command_says_that_it_waits_on_a_429(hookwatch, sim, outage, monkeypatch):
    outage(1)
    sim.faults.add(Fault.RATE_LIMIT, seconds=600)
    run = runner.run

    def run_and_interrupt(*arguments):
        run(*arguments)
        stopping.set()

    monkeypatch.setattr(runner, "run", run_and_interrupt)

    assert "Ishtaran asked Hookwatch to wait until" in hookwatch("redeliver", "--all", "--yes").error


@pytest.mark.parametrize("status", [503, 403, 409])
def test_a_job_paused_by_the_provider_does_not_blame_the_receiver(mirror, operator, sim, outage, status):
    dead = outage(8)
    sim.faults.add(Fault.ERROR, status=status, times=None)
    job, in_doubt = mirror.start_job(), status == 503
    runner.run(job.id, lambda: job.awaiting_list and sim.advance(50))

    page = operator.get(f"/jobs/{job.id}")
    [notice] = page.texts("#paused")
    assert (
        "Ishtaran did not confirm a redelivery"
        if in_doubt
        else "Ishtaran refused or did not confirm 5 of the last 5"
    ) in notice
    assert str(status) in notice
    assert "receiver" not in notice

    sim.faults.clear()
    sim.faults.add(Fault.ERROR, f"{dead[2 if in_doubt else 5].id}/redeliver", status=status)
    page.press("Resume")
    mirror.run_jobs()
    assert (job.state, outcomes.progress(job).sent) == ("done", 6 if in_doubt else 2)


def test_a_job_that_mostly_failed_says_so_everywhere(app, mirror, operator, ish, shop, receiver, outage):
    dead, fine = outage(8), ish.add_delivery(shop, status=2)
    mirror.sync()
    receiver.fail_after(2)
    preview = operator.post("/jobs/ticked", purpose="redeliver", ids=[each.id for each in (*dead, fine)])
    preview.press("Redeliver 8 dead letters", per_second="1000")
    mirror.run_jobs()
    job = queries.get(1)
    if job.state == "paused":  # On a slow machine, the brake sees five failures before the last is sent.
        actions.resume(job, ACTOR, regardless=True)
        mirror.run_jobs()

    page, [row] = operator.get(preview.url), operator.get("/jobs").texts("tbody tr")
    error = ish.deliveries()[-1].last_error
    assert page.texts("h1 .badge") == ["Done, with problems"]
    assert [error in each for each in page.texts("#items li")] == [True] * 6
    assert page.texts("#left-out td") == [fine.id, "It is not a dead letter."]
    assert all(each in page.texts("#statement pre")[0] for each in (error, fine.id))
    assert f"Done, with problems Retrying: 6, Recovered: 2, Left out: 1 {error}" in row
    assert exported(operator, job)[2] == ("retrying", error)
    shown = Script(app, "viewer").get(f"/api/v1/redeliveries/{job.id}").json
    assert (shown["outcome"], shown["reasons"]) == ("incomplete", {"retrying": error})


@pytest.mark.parametrize(("refusals", "outcome"), [(0, "Delivered"), (1, "Nothing sent")])
def test_the_list_gives_the_outcome_of_one_click(mirror, viewer, sim, outage, refusals, outcome):
    sim.faults.add(Fault.ERROR, status=409, times=refusals)
    mirror.click_redeliver(*outage(1))
    mirror.run_jobs()

    jobs = viewer.get("/jobs")
    assert jobs.texts("tbody .badge") == [outcome]
    assert ("refused the call (409" in jobs.text) == bool(refusals)


def test_a_bulk_dismissal_that_was_undone_says_so(mirror, operator, sim, ish, shop, outage):
    dead = outage(4)
    job = mirror.preview(Purpose.DISMISS)
    operator.get(f"/jobs/{job.id}").press("Dismiss 4 dead letters", reason="Reconciled")
    ish.redeliver(dead[0].id)
    sim.settle()
    ish.add_delivery(shop, redelivered_from=dead[1]).overrides = {"status": 6}
    mirror.sync()
    operator.get("/dead-letters?state=dismissed").press("Undo")
    page = operator.get(f"/jobs/{job.id}")
    assert "2 of 4 dismissed now" in page.text

    page = page.press("Undo 2 dismissals")

    assert page.texts("h1 .badge") == operator.get("/jobs").texts("tbody .badge") == ["Undone"]
    assert "0 of 4 dismissed now" in page.text
    assert [fate for fate, _ in exported(operator, job)] == ["lapsed", "undone", "undone", "undone"]
    assert [mirror.chain(each).state for each in dead] == ["recovered", "unconfirmed", "open", "open"]
    assert str(mirror.audit("dead_letter.undo_dismiss")[-1].detail) == "2 dead letters"
    assert mirror.situation().unresolved == 3


def test_a_paused_job_ends_when_its_endpoint_is_deactivated(mirror, viewer, ish, shop, receiver, outage):
    dead = outage(4)
    receiver.fail(503)
    job = mirror.start_job()
    mirror.run_jobs()
    assert queries.unfinished_at(mirror.endpoint(shop)) == [(job, 3)]
    ish.deactivate(shop)
    mirror.sync()
    mirror.run_jobs()

    assert job.state == "done"
    assert {mirror.chain(each).state for each in dead} == {"open"}
    assert viewer.get(f"/jobs/{job.id}").texts("#note") == ["shop.example.com/hooks is no longer active."]
    assert not queries.needing_a_runner()


def test_a_job_goes_on_with_its_other_endpoints(mirror, sim, ish, shop, outage):
    outage(2)
    others = outage(2, ish.add_endpoint("https://ledger.example.com/hooks"))
    job = mirror.start_job()
    actions.pause(job, ACTOR)
    ish.deactivate(shop)
    mirror.sync()
    mirror.run_jobs()
    assert (job.state, queries.needing_a_runner()) == ("paused", [])

    actions.resume(job, ACTOR)
    mirror.run_jobs()

    assert sent(sim) == [each.id for each in others]
    assert outcomes.progress(job).counts == {"recovered": 2, "skipped": 2}


def test_a_receivers_error_is_never_read_as_a_message(mirror, sim, ish, receiver, outage):
    outage(1)
    receiver.fail(503)
    job = mirror.start_job()
    mirror.run_jobs()
    ish.deliveries()[-1].last_error = error = '{"code":"job.cancelled","params":{}}'
    mirror.sync()

    assert outcomes.progress(job).reasons == {"retrying": error}


def test_a_jobs_scope_has_no_raw_keys(mirror, outage):
    [dead] = outage(1, last_error="The ledger is closed for the night")

    scope = str(mirror.preview(cause=mirror.chain(dead).cause, q="ledger").scope)

    assert "The ledger is closed for the night" in scope
    assert not any(key in scope for key in ("other-", " q "))
