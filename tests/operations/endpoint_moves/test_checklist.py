"""The steps of a move up to the old endpoint's deactivation, and what goes wrong in them."""

from dashboard.core.database import db
from dashboard.operations.endpoint_moves.models import EndpointMove
from dashboard.operations.endpoints import registering
from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.waiting import at_once

REGISTER = "Register on Ishtaran"
OTHER = "https://other.example.com/hooks"


def test_a_live_endpoint_drains_and_the_move_is_a_finding_until_it_is_finished(sim, ish, mirror, shop, move):
    shop.receiver.fail(503, only="settlement.*")
    ish.emit("settlement.executed")
    assert move.step == "Register the new URL"
    assert "Move of shop.example.com/hooks" in move.operator.get("/").text

    page = move.register()
    assert (page.url, move.step) == (move.url, "Store the new secret")
    assert move.new.secret not in move.deploy(page).html
    assert move.step == "Wait for a successful delivery"
    assert "Continue" not in move.page.buttons

    ish.emit("deposit.confirmed")
    assert "1 unfinished delivery is older than the new endpoint" in move.catch_up().press("Continue").text
    shop.receiver.mend()
    ish.exhaust(shop)
    form = move.catch_up().follow("Deactivate…")
    assert form.press("Deactivate", host="shop.example.com").url == move.url
    assert not shop.active

    page = move.catch_up()
    assert not mirror.situation().all_clear
    assert page.press("Finish the move").texts("h1") == ["Move this endpoint Done"]
    assert mirror.situation().all_clear
    assert len(mirror.audit("endpoint_move.finish")) == 1


def test_it_cannot_be_finished_early_or_before_the_backlog_is_read(sim, move):
    move.set_up()
    seen = move.page.soup.select_one("main [name=seen]")["value"]
    assert "A step is still open" in move.operator.post(f"{move.url}/finish", seen=seen).text

    move.operator.get(f"/endpoints/{move.old.id}/deactivate").press("Deactivate", host="shop.example.com")
    sim.advance(1)

    assert move.step == "Replay its backlog to the new endpoint"
    assert "Finish the move" not in move.page.buttons


def test_deactivate_offers_a_move_only_when_there_is_a_backlog(ish, mirror, shop, operator):
    mirror.sync()
    assert "Move it instead" not in operator.get(f"/endpoints/{shop.id}/deactivate").buttons
    ish.add_delivery(shop)
    mirror.sync()

    page = operator.get(f"/endpoints/{shop.id}/deactivate").press("Move it instead")

    assert page.texts("h1") == ["Move this endpoint"]
    assert shop.active


def test_deactivate_warns_while_the_new_endpoint_has_no_success(ish, shop, move):
    url = f"/endpoints/{shop.id}/deactivate"
    move.register()
    assert "No delivery to its new endpoint has succeeded" in move.operator.get(url).text

    move.deploy(move.page)
    ish.emit()
    move.catch_up()

    assert "No delivery to its new endpoint" not in move.operator.get(url).text


def test_two_people_share_one_move_and_register_one_endpoint(app, ish, mirror, shop, move, colleague):
    assert colleague.get(f"/endpoints/{shop.id}").press("Move").url == move.url
    mine, theirs = move.confirmation(), move.confirmation(colleague, OTHER)

    at_once(app, lambda: mine.press(REGISTER), lambda: theirs.press(REGISTER), lambda: mine.press(REGISTER))

    [_, new] = ish.endpoints()
    assert [each.new.provider_id for each in mirror.all(EndpointMove)] == [new.id]
    assert sum(new.secret in each.get(move.url).html for each in (move.operator, colleague)) == 1


def test_a_viewer_and_a_refresh_get_no_secret(move, viewer):
    move.register()

    assert move.new.secret not in viewer.get(move.url).html
    assert viewer.get(move.url).buttons == []
    assert move.new.secret not in move.operator.refresh(move.url).html


def test_a_refused_url_leaves_the_first_step_open(move):
    assert "Nothing was registered" in move.confirmation(url="https://10.0.0.1/in").press(REGISTER).refusal
    assert "The last try changed nothing" in move.page.text

    move.register()

    assert move.step == "Store the new secret"


def test_a_lost_registration_is_found_and_its_secret_comes_from_a_rotation(sim, mirror, move):
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    page = move.register()
    assert "may have been registered" in page.text
    assert "Register the new URL" not in page.buttons
    mirror.sync()
    registering.settle()

    page = move.page.press("Rotate again")

    assert (page.url, page.texts(".handout code")) == (move.url, [move.new.secret])
    assert len(calls(sim, "/organizations/")) == 1


def test_a_set_up_that_was_closed_in_doubt_is_not_taken_for_done(sim, mirror, move):
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    move.register()
    mirror.sync()
    registering.settle()

    assert move.page.press("Close the checklist").url == move.url
    assert move.step == "Store the new secret"
    page = move.page.press("Rotate secret").press("Rotate now", check=["store", "deploy"])
    assert (page.url, page.texts(".handout code")) == (move.url, [move.new.secret])


def test_a_lost_deactivation_is_settled_by_sync_and_not_repeated(sim, move):
    form = move.set_up().follow("Deactivate…")
    sim.faults.add(Fault.LOST, path="deactivate")
    form.press("Deactivate", host="shop.example.com")
    assert "the reply was lost" in move.page.text

    move.mirror.sync()
    assert "Finish the move" in move.catch_up().buttons
    assert len(calls(sim, "deactivate")) == 1


def test_abandoning_keeps_the_secret_and_says_that_both_are_active(mirror, move, colleague):
    before = colleague.get(move.url)
    move.register()
    assert "has changed" in before.press("Abandon the move").refusal

    record = colleague.get(move.url).press("Abandon the move")

    assert "Both endpoints are still active" in record.text
    assert "endpoint_move" not in mirror.finding_kinds()
    assert "cutover" in mirror.finding_kinds()
    assert move.new.secret in move.operator.get("/").follow("Continue").text


def test_a_registration_from_an_old_tab_of_an_abandoned_move_calls_nothing(ish, move):
    confirmation = move.confirmation()
    move.page.press("Abandon the move")

    assert "has closed this move" in confirmation.press(REGISTER).refusal
    assert len(ish.endpoints()) == 1


def test_an_endpoint_that_is_registered_already_can_be_chosen_until_it_is_deactivated(ish, move):
    other = ish.add_endpoint(OTHER)
    move.catch_up().press("Move to other.example.com/hooks")
    assert move.step == "Wait for a successful delivery"
    ish.emit()
    move.catch_up()
    assert move.step == "Deactivate the old endpoint"

    ish.deactivate(other)

    assert "is out of use, so this move needs another endpoint" in move.catch_up().text
    assert move.step == "Register the new URL"


def test_a_watch_only_connection_begins_none(mirror, shop, operator):
    mirror.sync()
    page = operator.get(f"/endpoints/{shop.id}")
    mirror.connection.watch_only = True
    db.session.commit()

    assert "watch-only" in page.press("Move").refusal
    assert mirror.all(EndpointMove) == []
