from datetime import timedelta

import pytest

from dashboard.core.clock import rfc3339
from dashboard.mirror.deliveries.models import Chain
from dashboard.operations.recovery import previews
from dashboard.operations.recovery.models import Job
from dashboard.providers.pasted import pasted_ids
from tests.support.dead_letters import dismiss


@pytest.fixture
def dead(mirror, ish, shop):
    made = [
        ish.add_delivery(shop, last_error=error) for error in ("HTTP 503", "HTTP 503", "Connection refused")
    ]
    mirror.sync()
    return made


@pytest.mark.parametrize(
    "layout", ["{}\r\n{}\r\n", "{},{}", ' "{}";"{}" ', "\ufeff{}\t{}", "['{}', '{}']", "{}\u00a0| {}"]
)
@pytest.mark.parametrize("spell", [str, str.upper, lambda id: id.replace("-", "")])
def test_ids_are_read_as_people_paste_them(layout, spell):
    ids = ["3f2504e0-4f89-41d3-9a0c-0305e82c3301", "ab2504e0-4f89-41d3-9a0c-0305e82c33ff"]
    assert pasted_ids(layout.format(*map(spell, ids))) == ids


def test_pasted_ids_that_cannot_be_used_are_listed_with_the_reason(mirror, operator, sim, ish, shop, dead):
    fine = ish.add_delivery(shop, status=2)
    copy = ish.redeliver(dead[2].id)
    sim.settle()
    mirror.sync()
    pasted = f"id\n{dead[0].id.upper()}\n{dead[0].id}\n{fine.id}\n{copy.id}"

    preview = operator.get("/jobs/paste").press("Preview a redelivery", ids=pasted)

    assert "Redeliver 1 dead letter" in preview.buttons
    assert preview.texts("#left-out td") == [
        *(fine.id, "It is not a dead letter."),
        *(copy.id, "It has been delivered."),
        *("id", "No delivery has this id."),
    ]


def test_a_paste_that_finds_nothing_stays_in_the_form(operator, dead):
    page = operator.get("/jobs/paste").press("Preview a redelivery", ids="nonsense")

    assert page.refusal == "No id can be used. nonsense: No delivery has this id."
    assert page.texts("textarea") == ["nonsense"]


def test_an_empty_choice_is_never_everything(mirror, operator, dead):
    assert "Choose at least one" in operator.post("/jobs/ticked", purpose="redeliver").text
    assert "Choose at least one" in operator.post("/jobs/paste", purpose="redeliver", ids=" ,\n").text
    assert "Choose the date" in operator.post("/jobs/matching", purpose="dismiss", before="").text
    assert operator.post("/jobs/matching?eventtype=x", purpose="redeliver").status == 400
    assert operator.post("/jobs/matching?eventType=no.such", purpose="redeliver").status == 404
    assert not mirror.all(Job)


def test_a_cause_leads_to_its_own_button(operator, dead):
    preview = operator.get("/dead-letters").follow("2 unresolved").press("Redeliver 2 dead letters…")

    assert "Cause: “HTTP 503 Service Unavailable”" in preview.text
    assert "Redeliver 2 dead letters" in preview.buttons


def test_a_choice_past_the_limit_is_refused(operator, dead, monkeypatch):
    monkeypatch.setattr(previews, "MOST", 2)

    assert operator.post("/jobs/matching", purpose="redeliver").status == 400


@pytest.mark.parametrize("pace", ["0", "-1", "nan", "inf", "fast"])
def test_a_pace_that_makes_no_sense_starts_nothing(mirror, operator, dead, pace):
    job = mirror.preview()

    page = operator.get(f"/jobs/{job.id}").press("Redeliver 3 dead letters", per_second=pace)

    assert (
        "The pace must be between" if pace == "0" else "Redeliveries a second: Give a number"
    ) in page.refusal
    assert job.state == "preview"


def test_an_old_preview_is_dropped(mirror, sim, dead):
    mirror.preview()
    sim.advance(25 * 3600)
    previews.drop_expired()

    assert not mirror.all(Job)


def test_dismissing_needs_a_reason_and_can_be_undone(mirror, operator, dead):
    assert "Give a reason" in dismiss(operator.get("/dead-letters"), "  ").refusal
    dismiss(operator.get("/dead-letters"), "Settled by hand")
    mirror.sync()
    assert mirror.situation().unresolved == 2

    page = operator.get("/dead-letters?state=dismissed")
    assert "Dismissed by operator@example.com: Settled by hand" in page.text
    page.press("Undo")

    assert mirror.situation().unresolved == 3
    assert len(mirror.audit("dead_letter.dismiss") + mirror.audit("dead_letter.undo_dismiss")) == 2


def test_a_dismissal_lapses_when_a_later_redelivery_dies(mirror, operator, ish, shop, dead):
    dismiss(operator.get(f"/deliveries/{dead[0].id}"), "Settled by hand")
    assert mirror.chain(dead[0]).state == "dismissed"
    ish.add_delivery(shop, redelivered_from=dead[0])
    mirror.sync()

    assert mirror.chain(dead[0]).state == "open"


def test_after_a_first_import_the_old_ones_can_be_dismissed_by_date(mirror, operator, sim, ish, shop, dead):
    now = sim.clock.now()
    old = [ish.add_delivery(shop, created_at=now - timedelta(days=30)) for _ in range(3)]
    mirror.sync()

    queue = operator.get("/dead-letters")
    assert "Some became dead letters before Hookwatch’s first import" in queue.text
    preview = queue.press("Preview the dismissal", before=rfc3339(now - timedelta(days=7)))
    mirror.click_redeliver(old[0])
    job_page = preview.press("Dismiss 3 dead letters", reason="Reconciled in November")

    assert {chain.provider_id for chain in mirror.all(Chain, state="dismissed")} == {old[1].id, old[2].id}
    assert "It changed after the preview" in job_page.text
    job_page.press("Undo 2 dismissals")
    assert mirror.situation().unresolved == 6


def test_the_other_columns_of_a_sheet_do_not_bury_an_unusable_id(mirror, operator, ish, shop, dead):
    fine = ish.add_delivery(shop, status=2)
    mirror.sync()
    sheet = "\n".join(f"order {n}\t2026-09-{n + 10}\t{each.id}" for n, each in enumerate([*dead, fine]))

    preview = operator.get("/jobs/paste").press("Preview a redelivery", ids=sheet)

    assert preview.texts("#left-out .lead") == [fine.id, "9 other words, such as “order”"]
