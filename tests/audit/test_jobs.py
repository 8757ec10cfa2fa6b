"""A job is one row of the audit log, which opens. Whatever an entry is about is shown by its name."""

import csv
import io
from datetime import timedelta

import pytest
import sqlalchemy as sa

from dashboard.audit.actions import record
from dashboard.audit.models import Entry
from dashboard.core.clock import rfc3339
from dashboard.core.database import db
from dashboard.core.transactions import transaction
from dashboard.ledger import messages
from dashboard.operations.recovery import actions, dismissing
from dashboard.operations.recovery.models import Purpose
from dashboard.simulator import Fault
from tests.operations.recovery.conftest import outage  # noqa: F401
from tests.support.mirror import ACTOR
from tests.support.visitor import Visitor

SHOP = "shop.example.com/hooks"
OF_JOBS = "/audit?connection=Ishtaran&actor=operator@example.com&actor=bia"


def rows(visitor, url=OF_JOBS):
    return visitor.get(url).texts("tbody tr")


def exported(visitor, query):
    return list(csv.DictReader(io.StringIO(visitor.get(f"/audit.csv?{query}").html.removeprefix("\ufeff"))))


@pytest.fixture
def dead(outage):  # noqa: F811
    return outage(3)


@pytest.fixture
def job(sim, mirror, dead):
    """It is paused for an hour by someone else."""
    job = mirror.start_job()
    actions.pause(job, "bia")
    sim.advance(3600)
    actions.resume(job, "bia")
    mirror.run_jobs()
    return job


def test_a_redelivery_is_one_row_that_opens_to_its_calls(viewer, job, dead):
    title = f"Redelivered 3 dead letters to {SHOP}"
    [row] = rows(viewer)
    assert all(told in row for told in (ACTOR, title, "Succeeded", "Pause a job: bia", "Resume a job: bia"))
    assert len(viewer.get("/audit").soup.select("[data-audit-action^=job], [data-audit-action^=deliv]")) == 1

    opened = viewer.get("/audit").follow(title)

    assert len(opened.texts("tbody tr")) == 7
    calls = opened.texts("[data-audit-action='delivery.redeliver']")
    assert [f"{dead[0].event_type} for {SHOP}" in each for each in calls] == [True] * 3
    assert opened.follow("See what happened to each event").url == f"/jobs/{job.id}"


def test_every_call_is_in_the_csv_and_is_found_by_either_id(ish, viewer, job, dead):
    calls = exported(viewer, "action=delivery.redeliver")
    assert {(each["target"], each["job"]) for each in calls} == {(each.id, str(job.id)) for each in dead}
    assert exported(viewer, f"job={job.id}&action=job.start")[0]["target"] == f"job {job.id}"

    [made] = [each for each in ish.deliveries() if each.redelivered_from_id == dead[1].id]
    for text in (dead[1].id, dead[1].id[:8], made.id):
        [row] = rows(viewer, f"/audit?q={text}")
        assert dead[1].id in row
        assert f"Part of job {job.id}" in row


def test_a_filter_finds_a_job_by_any_of_its_entries(sim, viewer, job):
    lately = rfc3339(sim.clock.now() - timedelta(minutes=5))
    for query in (
        "actor=BIA",
        "action=delivery.redeliver",
        f"action=delivery.redeliver&from={lately}",
        "q=redelivered+3+dead+letters+to+shop",
    ):
        [row] = rows(viewer, f"/audit?{query}")
        assert "Redelivered 3 dead letters" in row
    for query in ("actor=bia&action=delivery.redeliver", "outcome=failed", f"action=job.pause&from={lately}"):
        assert rows(viewer, f"/audit?{query}") == []
    assert viewer.get("/audit?job=twelve").status == viewer.get("/audit.csv?job=0").status == 400


def test_a_row_claims_only_the_calls_that_were_made(mirror, ish, viewer, dead):
    job = mirror.start_job()
    [row] = rows(viewer)
    assert f"Asked to redeliver 3 dead letters to {SHOP}" in row
    assert "Running" in row

    ish.redeliver(dead[2].id)
    mirror.run_jobs()

    [row] = rows(viewer)
    assert f"Redelivered 2 of 3 dead letters to {SHOP}" in row
    assert "Partly sent" in row
    assert "Succeeded" not in row
    assert len(exported(viewer, f"job={job.id}&action=delivery.redeliver")) == 2


def test_a_job_that_made_no_call_says_so(mirror, ish, viewer, dead):
    mirror.start_job()
    for delivery in dead:
        ish.redeliver(delivery.id)
    mirror.run_jobs()

    [row] = rows(viewer)
    assert "Nothing sent" in row


def test_a_call_without_a_reply_makes_the_row_unknown(sim, mirror, viewer, dead):
    sim.faults.add(Fault.ERROR)
    mirror.click_redeliver(dead[0])
    mirror.run_jobs()

    [row] = rows(viewer)
    assert "Asked to redeliver 1 dead letter" in row
    assert "Unknown" in row


def test_a_dismissal_counts_what_it_closed_and_undoing_it_is_a_row_of_its_own(mirror, viewer, dead):
    job = mirror.preview(Purpose.DISMISS)
    dismissing.dismiss(mirror.chain(dead[0]), "Booked", ACTOR)
    dismissing.dismiss_all(job, "Test events", ACTOR)
    dismissing.undo_all(job, "bia")

    undone, together, alone = rows(viewer)

    assert f"Job {job.id}" in undone
    assert f"Dismissed 2 dead letters of {SHOP}" in together
    assert "Test events" in together
    assert f"{dead[0].event_type} for {SHOP}" in alone
    assert rows(viewer, "/audit?action=dead_letter.dismiss") == [together, alone]


def test_endpoints_alerts_and_rules_are_named_and_found_by_name(mirror, viewer, shop, dead):
    its = {"connection_id": mirror.connection.id}
    with transaction():
        mirror.endpoint(shop).name = "ledger2026"
        record("bia", "secret.view", shop.id, **its)
        record("bia", "alert.mute", alert_id=7, **its)
        record("bia", "alert_rule.change", "sync_down", **its)

    page = viewer.get(OF_JOBS)

    names = page.texts("tbody td:nth-child(4)")
    assert names == ["Sync down", "Alert 7", "ledger2026"]
    assert [each["href"].partition("?")[0] for each in page.soup.select("tbody a")] == [
        "/alerts/7",
        f"/endpoints/{shop.id}",
    ]
    for text in ("sync+down", "alert+7", "LEDGER2026", shop.id):
        assert len(rows(viewer, f"{OF_JOBS}&q={text}")) == 1


@pytest.mark.engines("sqlite")
def test_a_large_job_adds_no_work_to_a_page_or_a_filter(viewer, job):
    def steps():
        """SQLite's own count of its work, in hundreds of instructions."""
        counted = []

        def watch(connection, *_):
            connection.connection.dbapi_connection.set_progress_handler(lambda: counted.append(1), 100)

        sa.event.listen(db.engine, "before_cursor_execute", watch)
        for query in (
            "",
            "actor=" + ACTOR,
            "action=delivery.redeliver",
            "outcome=failed",
            "from=2020-01-01T00:00Z",
        ):
            assert viewer.get(f"/audit?{query}").status == 200
        sa.event.remove(db.engine, "before_cursor_execute", watch)
        return len(counted)

    before = steps()
    with transaction():
        record(ACTOR, "delivery.redeliver", [f"call {n}" for n in range(3000)], job_id=job.id)

    assert db.session.scalar(sa.select(sa.func.count()).where(Entry.folded)) > 3000
    assert steps() < 1.5 * before


def test_a_registration_is_named_by_the_endpoint_that_it_made(mirror, viewer, shop, dead):
    made = {"detail": messages.made(shop.id), "connection_id": mirror.connection.id}
    with transaction():
        mirror.endpoint(shop).name = "Ledger"
        record("bia", "endpoint.register", SHOP, **made)

    assert viewer.get(OF_JOBS).texts("tbody a") == ["Ledger"]


@pytest.mark.engines("sqlite")
def test_a_job_that_a_restore_loses_is_still_one_row_that_opens(app, mirror, hookwatch, go_back, dead):
    hookwatch("backup", "backup.db")
    key = mirror.start_job().id
    mirror.run_jobs()
    assert not go_back().failed

    page = Visitor.signed_in(app, "viewer").get("/audit?action=delivery.redeliver")

    assert len(page.texts("tbody tr")) == 1
    assert len(page.follow(f"Job {key}").texts("[data-audit-action='delivery.redeliver']")) == 3
