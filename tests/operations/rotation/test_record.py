"""What a rotation counts, and what stays of it once it is closed."""

from datetime import timedelta

import pytest

from dashboard.core.database import db
from dashboard.operations.rotation.models import Cutover
from dashboard.simulator import Fault


@pytest.fixture
def outage(sim, ish, mirror, shop):
    """Events that die, because the receiver does not have the current secret or is down."""

    def kill(count):
        sim.advance(5)
        dead = [ish.emit()[0] for _ in range(count)]
        sim.settle()
        ish.exhaust(shop)
        sim.advance(5)
        mirror.sync()
        return dead

    return kill


@pytest.mark.parametrize("first_reply_is_lost", [True, False])
def test_rotating_again_counts_from_the_first_call_by_the_providers_clock(
    monkeypatch, sim, rotate, outage, operator, first_reply_is_lost
):
    monkeypatch.setattr("dashboard.core.clock.source", lambda: sim.clock.now() + timedelta(minutes=10))
    if first_reply_is_lost:
        sim.faults.add(Fault.LOST, path="rotate-secret")
    url = rotate().url
    outage(3)

    page = operator.get(url).press("Rotate again")

    assert "Dead letters: 3" in page.texts("#aftermath")[0]
    assert "Redeliver 3 dead letters…" in page.buttons


def test_failures_are_counted_while_the_reply_is_still_lost(sim, rotate, outage, operator):
    sim.faults.add(Fault.LOST, path="rotate-secret")
    url = rotate().url
    outage(2)

    page = operator.get(url)
    assert "Dead letters: 2" in page.texts("#aftermath")[0]
    assert page.buttons == ["Rotate again", "Close the checklist"]


@pytest.mark.engines("sqlite", "postgresql")
def test_a_closed_rotation_keeps_its_counts_and_its_evidence(
    sim, ish, mirror, shop, receiver, rotate, outage, operator
):
    url = rotate().press("I have stored it").url
    first, second = outage(2)
    receiver.secret = shop.secret
    proof = ish.redeliver(first.id)
    sim.settle()
    mirror.sync()
    closed = operator.get(url).press("Finish", gone="on")
    assert "Dead letters: 2. Of those, recovered: 1, unresolved: 1" in closed.text
    assert f"{proof.id} was delivered" in closed.text

    ish.redeliver(second.id)
    sim.settle()
    receiver.fail(503)
    outage(3)

    assert operator.get(url).text == closed.text


def test_a_rotation_that_was_closed_before_records_were_kept_claims_nothing(mirror, rotate, outage, operator):
    url = rotate().press("I have stored it").press("Close without evidence", gone="on").url
    [cutover] = mirror.all(Cutover)
    cutover.ending, cutover.final_counts, cutover.shown_at = "verified", None, None
    db.session.commit()
    outage(1)

    page = operator.get(url)
    assert page.texts("#evidence") == ["A delivery proved the new secret."]
    assert page.texts("#aftermath") == ["No counts were stored when this was closed."]


def test_a_closed_rotation_points_to_the_one_that_replaced_its_secret(shop, rotate, operator, colleague):
    url = rotate().press("I have stored it").press("Close without evidence", gone="on").url
    checklist = colleague.get(f"/endpoints/{shop.id}").press("Rotate secret")
    assert operator.get(url).texts("#later") == []

    checklist.press("Rotate now", check=["store", "deploy"])

    assert "colleague@example.com rotated the secret later" in operator.get(url).texts("#later")[0]


def test_a_lost_reply_after_a_stored_secret_still_warns_once_closed(sim, mirror, rotate, operator):
    page = rotate().press("I have stored it")
    sim.faults.add(Fault.LOST, path="rotate-secret")

    page.press("Rotate again").press("Close the checklist")

    assert mirror.finding_kinds() == ["doubted_secret"]
    record = operator.get(page.url)
    assert "Hookwatch does not have it" in record.text
    assert "Confirmed as stored" not in record.text
    assert record.buttons == []
