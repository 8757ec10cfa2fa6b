"""What is read from a payload, and what the amounts add up to."""

import json
from decimal import Decimal

import pytest

from dashboard.mirror.events.models import Event
from dashboard.mirror.payments import facts
from dashboard.mirror.payments.models import StoredFacts
from dashboard.mirror.payments.money import UNKNOWN_ASSET, Asset, EventFacts, add_up, decimal_string
from dashboard.providers import payloads
from dashboard.providers.ari.client import Ari
from dashboard.providers.ishtaran.client import Ishtaran
from dashboard.providers.values import PayloadFacts
from dashboard.simulator.ishtaran.assets import asset_network_id
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS

LARGE = "99999999999999.999999999999999999"


def test_each_of_ishtarans_types_gives_its_own_id_amount_and_reason(sim, ish):
    for event_type, (id_field, *_) in EVENT_FIELDS.items():
        event = ish.books.record(event_type, sim.clock.now(), {})
        payload = event.payload

        assert Ishtaran.read_facts(event_type, payloads.fields(event.body)[::-1]) == (
            payload[id_field],
            payload.get("GrossAmount", payload.get("Amount")),
            payload.get("AssetNetworkId"),
            payload.get("Reason"),
        )


@pytest.mark.parametrize(
    ("body", "resource_id"),
    [('{"WithdrawalId": "AB-1"}', "ab-1"), ('{"RefundId": "a", "TransactionId": "b"}', None), ("[", None)],
)
def test_an_event_of_an_unknown_type_has_a_business_id_only_if_it_names_one_thing(body, resource_id):
    assert Ishtaran.read_facts("", payloads.fields(body.encode())).resource_id == resource_id


@pytest.mark.parametrize("amount", ["null", "NaN", "true", '"12,5"', "1e999999", '{"value": 1}'])
def test_what_is_not_a_number_is_no_amount(amount):
    fields = payloads.fields(f'{{"Amount": {amount}}}'.encode())

    assert Ishtaran.read_facts("withdrawal.requested", fields).amount is None


@pytest.mark.parametrize(
    ("event_type", "subject", "expected"),
    [
        (
            "transfer.failed",
            {"account_id": "acc_1", "transfer_id": "trf_A", "amount": 1.5, "currency": "usd", "reason": "No"},
            PayloadFacts("trf_A", Decimal("1.5"), "USD", "No"),
        ),
        ("trading.order_rejected", {"order_id": "ord_1", "amount": "7"}, PayloadFacts("ord_1", 7)),
        ("fx.rate_changed", {"currency_pair": "USD/CRC", "rate": 505.1}, PayloadFacts()),
        ("transfer.completed", {"account_id": "acc_1", "fee": {"amount": 2, "id": "f"}}, PayloadFacts()),
    ],
)
def test_aris_object_gives_only_what_it_plainly_names(event_type, subject, expected):
    body = json.dumps({"event_id": "evt_1", "event_object": subject}).encode()

    assert Ari.read_facts(event_type, payloads.fields(body)) == expected


def test_totals_keep_every_digit_and_never_mix_types_or_assets():
    usdt, unnamed = Asset("USDT"), Asset(reference="a1")
    events = [
        ("refund.executed", "1e-18", UNKNOWN_ASSET),
        ("refund.executed", "2", unnamed),
        *[("refund.executed", LARGE, usdt)] * 1001,
        ("deposit.confirmed", "3.10", usdt),
    ]
    listed = [EventFacts(kind, None, Decimal(amount), asset, None) for kind, amount, asset in events]

    totals = add_up([*listed, EventFacts("refund.rejected", "r", None, usdt, "No")])

    assert [(*rest, decimal_string(total)) for *rest, total in totals] == [
        ("deposit.confirmed", usdt, 1, "3.10"),
        ("refund.executed", usdt, 1001, "100099999999999999.999999999999998999"),
        ("refund.executed", unnamed, 1, "2"),
        ("refund.executed", UNKNOWN_ASSET, 1, "0.000000000000000001"),
    ]


def test_one_symbol_has_one_total_on_every_network(ish, mirror, capture, work):
    for network in ("TRON", "ETH"):
        ish.emit("settlement.executed", GrossAmount=LARGE, AssetNetworkId=asset_network_id("USDT", network))
    work()

    keys = [event.id for event in mirror.all(Event)]

    assert add_up(facts.facts_of(keys * 2).values()) == [
        ("settlement.executed", Asset("USDT"), 2, Decimal("199999999999999.999999999999999998"))
    ]


def test_an_event_has_the_same_facts_before_and_after_they_are_stored(sim, mirror, ari_capture, work):
    sim.ari.emit("transfer.completed", transfer_id="trf_1", amount=Decimal(LARGE), currency="CRC")
    sim.settle()
    [event] = mirror.all(Event)
    expected = {event.id: ("transfer.completed", "trf_1", Decimal(LARGE), Asset("CRC"), None)}

    assert (facts.facts_of([event.id]), mirror.all(StoredFacts)) == (expected, [])
    work()
    assert (facts.facts_of([event.id]), len(mirror.all(StoredFacts))) == (expected, 1)
