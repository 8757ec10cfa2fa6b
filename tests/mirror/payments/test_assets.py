"""Where an event's asset comes from, and what finding it costs."""

import json

import pytest

from dashboard.mirror.events.models import Event
from dashboard.mirror.payments import actions, assets, facts
from dashboard.mirror.payments.models import StoredFacts
from dashboard.mirror.payments.money import UNKNOWN_ASSET, Asset
from dashboard.simulator.faults import Fault
from dashboard.simulator.ishtaran.assets import SYMBOLS
from tests.support.mirror import calls

RESOURCES = ("withdrawals", "transactions", "payment-intents", "deposits", "settlements", "refunds")


@pytest.fixture
def known(mirror, capture):
    """Each event's asset, in the order of arrival."""
    return lambda: [each.asset for _, each in sorted(facts.facts_of(e.id for e in mirror.all(Event)).items())]


def lookups(sim):
    return [call.path for call in sim.calls if call.path.split("/")[2] in RESOURCES]


def asset_of(deliveries):
    return Asset(SYMBOLS[deliveries[0].event.story.id("AssetNetworkId")])


def test_it_comes_from_another_event_of_the_payment_whichever_arrives_first(sim, ish, known, work):
    first = ish.emit("deposit.confirming")
    ids = {name: first[0].event.story.id(name) for name in ("DepositId", "PaymentIntentId", "TransactionId")}
    ish.emit("deposit.confirmed", **ids)
    work()
    assert known() == [UNKNOWN_ASSET] * 2

    ish.emit("settlement.executed", TransactionId=ids["TransactionId"])
    work()
    ish.emit("refund.executed", TransactionId=ids["TransactionId"])
    work()

    assert (known(), lookups(sim)) == ([asset_of(first)] * 4, [])


def test_healthy_traffic_costs_no_request_and_leaves_the_queue(sim, ish, mirror, known, work):
    ish.emit("withdrawal.requested")
    work()

    assert (known(), lookups(sim)) == ([UNKNOWN_ASSET], [])
    assert [each.lookup_queued_at for each in mirror.all(StoredFacts)] == [None]


def test_a_payment_that_failed_to_arrive_is_looked_up_once(sim, ish, receiver, known, work):
    receiver.fail(503)
    first = ish.emit("transaction.reserved")
    transaction = first[0].event.payload["TransactionId"]
    ish.emit("refund.executed", TransactionId=transaction)
    work()
    work()

    assert known() == [asset_of(first)] * 2
    assert lookups(sim) == [f"/v1/transactions/{transaction}"]
    assert len(calls(sim, "/v1/assets", "GET")) == 1


def test_the_worker_spreads_its_look_ups_over_rounds(sim, ish, receiver, known, catch_up, monkeypatch):
    monkeypatch.setattr(actions, "LOOKUPS_A_ROUND", 2)
    receiver.fail(503)
    for _ in range(3):
        ish.emit("withdrawal.requested")
    catch_up()
    actions.read_new_events()

    actions.look_up_some_assets()
    assert known().count(UNKNOWN_ASSET) == 1
    actions.look_up_some_assets()
    assert (known().count(UNKNOWN_ASSET), len(lookups(sim))) == (0, 3)


def test_refused_symbols_are_done_without_and_asked_for_once_an_hour(sim, ish, known, work):
    sim.faults.add(Fault.ERROR, "/v1/asset", status=403, times=None)
    for _ in range(3):
        sent = ish.emit("settlement.executed")
        work()
    assert known()[-1] == Asset(reference=sent[0].event.payload["AssetNetworkId"])
    assert len(calls(sim, "/v1/asset", "GET")) == 1

    sim.faults.clear()
    work(assets.PAUSE_AFTER_REFUSAL.total_seconds())
    assert known()[-1] == asset_of(sent)


def test_an_asset_that_the_provider_does_not_list_is_not_asked_for_again_and_again(sim, ish, known, work):
    ish.emit("settlement.executed", AssetNetworkId="unlisted-1")
    work()
    work()

    assert (known(), len(calls(sim, "/v1/assets", "GET"))) == ([Asset(reference="unlisted-1")], 1)


def test_a_refused_kind_of_resource_holds_up_no_other(sim, ish, receiver, known, work):
    sim.faults.add(Fault.ERROR, "/v1/withdrawals", status=403, times=None)
    receiver.fail(503)
    for _ in range(3):
        ish.emit("withdrawal.requested")
        work()
    reserved = ish.emit("transaction.reserved")
    work()

    assert known() == [UNKNOWN_ASSET] * 3 + [asset_of(reserved)]
    assert len(calls(sim, "/v1/withdrawals", "GET")) == 1


@pytest.mark.parametrize(("status", "tried_again"), [(404, False), (500, True)])
def test_a_failed_look_up_is_tried_again_unless_there_is_no_such_resource(
    sim, ish, receiver, known, work, status, tried_again
):
    sim.faults.add(Fault.ERROR, "/v1/withdrawals", status=status, times=None)
    receiver.fail(503)
    sent = ish.emit("withdrawal.requested")
    work()
    sim.faults.clear()
    work(2 * assets.PAUSE_AFTER_REFUSAL.total_seconds())

    assert known() == [asset_of(sent) if tried_again else UNKNOWN_ASSET]


def test_the_sync_command_looks_assets_up_and_does_not_fail_if_refused(
    sim, ish, receiver, capture, hookwatch
):
    receiver.fail(503)
    sent = ish.emit("withdrawal.requested", Amount="12.5")
    sim.advance(6 * 3600)
    sim.faults.add(Fault.ERROR, "/v1/asset", status=403)

    def listed():
        assert not hookwatch("sync").failed
        row = json.loads(hookwatch("dead-letters", "--json").out)
        return row["amount"], row["asset"]

    assert listed() == ("12.5", None)
    sim.advance(assets.PAUSE_AFTER_REFUSAL.total_seconds())
    assert listed() == ("12.5", asset_of(sent).symbol)


def test_catching_up_stops_when_the_provider_does_not_answer(sim, ish, receiver, capture, work):
    sim.faults.add(Fault.ERROR, "/v1/(withdrawals|transactions)", times=None)
    receiver.fail(503)
    ish.emit("withdrawal.requested")
    ish.emit("transaction.reserved")

    work()

    assert len(set(lookups(sim))) == 1
