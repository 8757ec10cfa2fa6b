"""What an ARi endpoint missed while it was suspended."""

import csv
import io

import pytest

from dashboard.accounts.models import Role
from dashboard.accounts.queries import user_by_email
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries.models import Chain


@pytest.fixture
def hook(sim, mirror, receiver):
    webhook = sim.ari.add_webhook(events=["transfer.completed", "transfer.failed"], receiver=receiver)
    mirror.sync()
    return webhook


def missed(visitor, hook):
    return visitor.get(f"/endpoints/{hook.id}").follow("What it missed")


def test_it_lists_and_exports_the_window_with_the_doubt_at_each_end(
    sim, mirror, hook, ari_capture, operator, viewer
):
    def emit(event_type="transfer.completed"):
        sim.advance(5)
        event = sim.ari.emit(event_type)[0].event
        sim.advance(5)
        return event.id

    before = emit()
    mirror.sync()
    sim.ari.suspend(hook)
    early = emit()
    mirror.sync()
    during = emit()
    emit("fx.rate_changed")
    mirror.sync()
    late = emit()
    operator.get(f"/endpoints/{hook.id}").press("Reactivate")
    emit()
    mirror.sync()

    page = missed(operator, hook)
    assert page.texts("tbody .fill .second") == [
        "May have failed before a suspension",
        "Uncertain: at the start of a suspension",
        "Discarded during a suspension",
        "Uncertain: at the end of a suspension",
    ]
    assert "Capture did not subscribe to transfer.failed" in page.text
    rows = list(csv.DictReader(io.StringIO(page.follow("Export CSV").response.data.decode("utf-8-sig"))))
    assert [(row["id"], row["certainty"]) for row in rows] == [
        (before, "before_suspension"),
        (early, "uncertain_start"),
        (during, "while_suspended"),
        (late, "uncertain_end"),
    ]
    assert during in rows[2]["body"]
    assert viewer.get(f"{page.url}.csv").status == 403
    assert "trf_" not in viewer.get(page.url).html
    with transaction():
        user_by_email("operator@example.com").role = Role.SUPPORT
    assert operator.get(page.url).follow("Export CSV").status == 200
    assert viewer.get(f"/events/{during}").texts("#reach .badge") == ["Probably did not arrive"]


def test_an_event_that_reached_capture_late_still_counts(sim, mirror, hook, ari_capture, operator):
    sim.ari.suspend(hook)
    mirror.sync()
    sim.advance(5)
    secret = ari_capture.secret
    sim.ari.rotate(ari_capture)
    sim.ari.emit()
    sim.advance(5)
    mirror.sync()
    operator.get(f"/endpoints/{hook.id}").press("Reactivate")
    mirror.sync()
    assert mirror.all(Chain) == []
    ari_capture.secret = secret
    sim.advance(60)
    mirror.sync()

    assert missed(operator, hook).texts("tbody .fill .second") == ["Discarded during a suspension"]


def test_without_capture_it_cannot_tell(sim, mirror, hook, viewer):
    sim.ari.suspend(hook)
    mirror.sync()

    page = missed(viewer, hook)
    assert "cannot tell what was discarded" in page.text
    assert page.main.select("table") == []


def test_captures_own_suspension_is_a_gap_and_can_be_reactivated(sim, mirror, hook, ari_capture, admin):
    sim.ari.suspend(hook)
    sim.ari.suspend(ari_capture)
    mirror.sync()

    assert admin.get("/?connection=ARi").texts(".finding .title") == [
        "treasury.example.com/hooks/ari is suspended",
        "Capture has stopped",
    ]
    assert "Capture’s own endpoint was suspended" in missed(admin, hook).text
    page = admin.get("/capture").press("Reactivate")
    assert ari_capture.active
    assert "Those events were discarded" in page.text
    assert "ARi Off" in page.press("Turn off").texts("h2")
