"""The old endpoint's backlog reaches the new one, once."""

from collections import Counter

import pytest

from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.alerts.models import Alert
from dashboard.operations.endpoint_moves.models import EndpointMove

CLOSE, FINISH = "Close those that arrived", "Finish the move"


def emit(move, *event_types):
    made = [move.sim.ishtaran.emit(each)[0] for each in event_types]
    move.catch_up()
    return made


def bodies(receiver):
    return Counter(each.body for each in receiver.processed)


def test_every_event_of_a_dead_host_reaches_the_new_endpoint_once(sim, ish, mirror, shop, capture, move):
    shop.receiver.fail("dns")
    sim.advance(10)
    emit(move, *["settlement.executed"] * 3, "refund.executed")
    ish.exhaust(shop)
    emit(move, "withdrawal.failed", "withdrawal.failed")
    page = move.set_up()
    assert "If its host is gone permanently, do not wait" in page.text
    emit(move, "settlement.executed", "settlement.executed")
    page.follow("Deactivate without waiting…")

    assert move.deactivate().texts("#backlog dd") == ["4", "5"]
    assert "Replay 6 events" in move.replay().buttons
    assert move.page.texts("#backlog dd") == ["0", "3"]
    record = move.page.press(CLOSE).press(FINISH)

    assert bodies(move.receiver) == Counter(
        each.event.body for each in ish.deliveries() if each.endpoint is shop
    )
    assert "a replay by operator@example.com" in record.text
    assert mirror.situation().all_clear


def test_it_can_begin_at_an_endpoint_that_is_inactive_already(sim, ish, shop, capture, begin, catch_up):
    shop.receiver.fail("dns")
    sim.advance(10)
    [dead, _] = ish.emit()
    catch_up()
    ish.exhaust(shop)
    ish.deactivate(shop)
    move = begin(shop)
    move.deploy(move.register()).press("Close without evidence")
    assert "No success has been seen" in move.catch_up().text
    assert "Sent to both" not in move.page.text

    move.replay()

    assert list(bodies(move.receiver)) == [dead.event.body]
    assert FINISH in move.page.buttons


def test_with_capture_off_it_says_so_and_cancelled_deliveries_are_left_only_with_a_reason(mirror, shop, move):
    shop.receiver.fail("dns")
    emit(move, "withdrawal.failed")
    assert "Capture is off, so Hookwatch has no copy to replay" in move.set_up().text
    earlier = move.deactivate()
    page, leave = earlier.press(CLOSE), "Finish without 1 cancelled delivery"

    assert "has changed" in earlier.press("Finish without 2 cancelled deliveries", reason="Booked").refusal
    assert "Give a reason" in page.press(leave, reason=" ").refusal
    assert "1 cancelled delivery was left behind: Booked" in page.press(leave, reason="Booked").text


def test_at_ari_the_old_endpoint_is_retired_and_its_lost_events_are_replayed(sim, mirror, ari_capture, begin):
    old = sim.ari.add_webhook(events=["transfer.completed", "fx.rate_changed"])
    move = begin(old)
    sim.ari.suspend(old)
    move.catch_up()
    sim.advance(10)
    sim.ari.emit()
    move.catch_up()
    evaluation.evaluate()
    page = move.deploy(move.register())
    assert sorted(move.new.events) == sorted(old.events)
    sim.ari.emit()
    move.catch_up()

    page = page.press("Continue", in_logs="on")
    assert "no known way to deactivate" in page.text
    page.press("Retire it")
    sim.advance(10)
    sim.ari.emit()
    assert move.catch_up().texts("#backlog dd") == ["2"]
    assert (
        len(page.follow("List the events that were captured while both were in use").texts("tbody tr")) == 2
    )
    move.replay()

    assert list(bodies(move.receiver).values()) == [1, 1, 1]
    evaluation.evaluate()
    assert mirror.all(Alert, rule="suspended")[0].resolved_at
    assert "Retired" in move.operator.get(f"/endpoints/{old.id}").texts("h1")[0]


def test_an_abandoned_move_gives_a_retired_endpoint_its_findings_back(sim, mirror, begin, operator):
    old, new = sim.ari.add_webhook(), sim.ari.add_webhook("https://new.example.com/in", ["fx.rate_changed"])
    sim.ari.suspend(old)
    move = begin(old)
    page = move.page.press("Move to new.example.com/in").press("Retire it")
    assert "transfer.completed" in page.texts("#lacking-types")[0]
    assert "A suspension may have lost events" in move.catch_up().text
    assert FINISH not in move.page.buttons
    assert "suspended" not in operator.get("/").texts(".finding .title")[0]

    move.page.press("Abandon the move")

    assert "is suspended" in operator.get("/").texts(".finding .title")[0]
    assert new.active


@pytest.mark.engines("sqlite")
def test_a_restore_keeps_the_move_and_what_it_closed(hookwatch, go_back, ish, mirror, shop, move):
    hookwatch("backup", "backup.db")
    shop.receiver.fail("dns")
    move.set_up()
    [dead] = emit(move, "refund.executed")
    ish.exhaust(shop)
    move.deactivate().press(CLOSE)

    go_back()
    hookwatch("sync")

    assert [each.new.provider_id for each in mirror.all(EndpointMove)] == [move.new.id]
    assert mirror.chain(dead).state == "recovered"
