"""A payment's page, an account's, and the ways to them."""

from decimal import Decimal

import pytest

from dashboard.mirror.events.models import Event
from dashboard.mirror.payments import facts, queries
from dashboard.mirror.payments.money import Asset
from dashboard.simulator.faults import Fault
from dashboard.simulator.ishtaran.assets import asset_network_id
from tests.support.mirror import calls

AMOUNT, SHOWN = "1234.100000000000000001", "1,234.100000000000000001"
ID = "abcdef12-0000-4000-8000-000000000001"
TWIN = "abcdef12-0000-4000-8000-000000000002"
ACCOUNT = "acc00000-0000-4000-8000-000000000001"
USDC = asset_network_id("USDC")
LONG_ENOUGH_TO_DIE = 6 * 3600


@pytest.fixture
def ledger(sim, ish):
    """A second endpoint, which gets everything."""
    return ish.add_endpoint("https://ledger.example.com/hooks", sim.add_receiver("ledger", wire=False))


@pytest.fixture
def rejected(ish, ledger, receiver, capture, work):
    """The shop got a withdrawal's request, and never its rejection. This is that dead letter."""
    work()
    ish.emit("withdrawal.requested", WithdrawalId=ID, AccountId=ACCOUNT, Amount=AMOUNT, AssetNetworkId=USDC)
    work()
    receiver.fail(503)
    sent = ish.emit("withdrawal.rejected", WithdrawalId=ID, Reason="Over the <daily> limit")
    work(LONG_ENOUGH_TO_DIE)
    receiver.mend()
    return next(each for each in sent if each.endpoint.receiver is receiver)


def grid(page):
    return [
        (row.select_one(".event-type").text, *(cell.text.strip() for cell in row.select(".outcome")))
        for row in page.soup.select(".payment-grid tbody tr")
    ]


def test_it_shows_the_amount_the_reason_and_what_each_endpoint_got(sim, operator, rejected):
    before = len(sim.calls)

    for typed in (ID, ID.upper(), "ABCDEF12", ID.replace("-", ""), f" {ID} "):
        page = operator.get(f"/payments/{typed}")
        assert page.texts("h1") == [f"{SHOWN} USDC Events are missing"]

    assert "Over the <daily> limit from withdrawal.rejected" in page.texts("#summary")[0]
    assert page.texts(".payment-grid th")[2:] == ["ledger.example.com/hooks", "shop.example.com/hooks"]
    assert grid(page) == [
        ("withdrawal.requested", "Probably arrived", "Probably arrived"),
        ("withdrawal.rejected", "Probably arrived", "Probably did not arrive"),
    ]
    assert len(sim.calls) == before


def test_the_current_state_is_loaded_apart_so_the_page_outlives_the_provider(sim, operator, rejected):
    url = operator.get(f"/payments/{ID}").soup.select_one("#state")["hx-get"]
    assert operator.refresh(url).texts("li") == [f"Withdrawal Rejected {ID} {SHOWN} USDC"]

    sim.faults.add(Fault.ERROR, "/v1/", times=None)

    assert "The current state is not known." in operator.get(url).text
    assert len(grid(operator.get(f"/payments/{ID}"))) == 2


def test_opening_a_payment_caches_its_asset(ish, mirror, operator, capture, work):
    sent = ish.emit("withdrawal.requested", WithdrawalId=ID)
    sent[0].event.story.ids["AssetNetworkId"] = USDC
    work()
    assert "unknown asset" in operator.get(f"/payments/{ID}").texts("h1")[0]

    operator.refresh(f"/payments/{ID}/state")

    [event] = mirror.all(Event)
    assert facts.facts_of([event.id])[event.id].asset == Asset("USDC")


def test_what_is_missing_is_redelivered_once_even_from_an_old_tab(sim, mirror, operator, rejected, work):
    page = operator.get(f"/payments/{ID}")
    assert page.texts("#missing strong") == ["shop.example.com/hooks is missing 1 event."]

    page.press("Send what is missing").press("Redeliver 1 dead letter")
    mirror.run_jobs()
    assert "Redeliver 1 dead letter" not in page.press("Send what is missing").buttons
    work()

    assert [call.path for call in calls(sim, "/redeliver")] == [
        f"/v1/webhook-deliveries/{rejected.id}/redeliver"
    ]
    page = operator.get(f"/payments/{ID}")
    assert (grid(page)[1][2], page.texts("#missing")) == ("Recovered", [])


def test_an_event_that_is_still_retrying_is_not_offered(ish, receiver, operator, capture, work):
    receiver.fail(503)
    ish.emit("withdrawal.requested", WithdrawalId=ID)
    work()

    page = operator.get(f"/payments/{ID}")

    assert (grid(page), page.texts("#missing")) == (
        [("withdrawal.requested", "Probably not arrived yet")],
        [],
    )


def test_a_dismissed_event_is_not_offered(operator, rejected):
    button = operator.get("/dead-letters").soup.select_one("[data-open=dismiss]")
    operator.post(button["data-action"], reason="Told by phone", seen=button["data-seen"])

    page = operator.get(f"/payments/{ID}")

    assert (grid(page)[1][2], page.texts("#missing")) == ("Dismissed", [])


def test_a_start_that_fits_several_ids_lists_them(ish, operator, rejected, work):
    ish.emit("refund.executed", RefundId=TWIN)
    work()

    page = operator.get("/payments/abcdef12")

    assert page.texts("#choices code") == [ID, TWIN]
    assert grid(page.follow(TWIN))[0][0] == "refund.executed"
    assert "too short" in operator.get("/payments/abcdef1").text


def test_a_settlement_shows_its_gross_and_its_whole_payment(ish, operator, capture, work):
    ish.emit("transaction.reserved", TransactionId=TWIN, Amount="900")
    work()
    ish.emit(
        "settlement.executed", SettlementId=ID, TransactionId=TWIN, GrossAmount="100", AssetNetworkId=USDC
    )
    work()
    ish.emit("settlement.split_portion_released", SettlementId=ID, Amount="99")
    work()

    page = operator.get(f"/payments/{ID}")

    assert (page.texts("h1 .amount"), len(grid(page))) == (["100.00 USDC"], 3)


def test_an_account_lists_each_of_its_payments_whole(ish, operator, rejected, work, monkeypatch):
    monkeypatch.setattr(queries, "EVENTS_A_PAGE", 1)
    for event_type in ("settlement.split_portion_retained", "settlement.split_portion_released"):
        ish.emit(event_type, SettlementId=TWIN, AccountId=ACCOUNT)
        work()
    ish.emit("withdrawal.requested")
    work()

    pages = [operator.get(f"/payments/{ACCOUNT}")]
    while pages[-1].soup.select("[rel=next]"):
        pages.append(pages[-1].follow("Older"))

    whole = [
        ["settlement.split_portion_retained", "settlement.split_portion_released"],
        ["withdrawal.requested", "withdrawal.rejected"],
    ]
    assert [[row[0] for row in grid(page)] for page in pages if grid(page)] == whole
    assert operator.get(f"/events?q={ACCOUNT}").texts(".event-type") == whole[1] + whole[0]


def test_with_capture_off_an_id_is_looked_up_and_the_page_says_what_capture_adds(ish, shop, mirror, operator):
    ish.emit("refund.executed", RefundId=ID, TransactionId=TWIN, Amount=AMOUNT, AssetNetworkId=USDC)
    mirror.sync()

    page = operator.get(f"/payments/{ID.upper()}")
    state = operator.refresh(page.soup.select_one("#state")["hx-get"])

    assert "With capture on, Hookwatch lists each payment’s events" in page.texts("#capture-off")[0]
    assert state.texts("li") == [
        f"Refund Executed {ID} Requested by the buyer {SHOWN} USDC",
        f"Transaction Refunded {TWIN} {SHOWN} USDC",
    ]
    assert "Capture is off" in operator.get("/payments").text
    assert operator.get("/payments/abcdef12").soup.select("#state") == []


def test_an_id_is_called_unknown_only_if_every_kind_was_searched(sim, shop, operator):
    assert "has no payment with this id" in operator.refresh(f"/payments/{ID}/state").text

    sim.faults.add(Fault.ERROR, "/v1/withdrawals", status=403)
    text = operator.refresh(f"/payments/{ID}/state").text

    assert "Withdrawal" in text
    assert "has no payment with this id" not in text


def test_a_transfer_has_a_page_though_ari_can_be_asked_nothing(sim, operator, ari_capture, work):
    sim.ari.emit("transfer.completed", transfer_id="trf_00Aa11bb", amount=Decimal("10.50"), currency="USD")
    work()

    page = operator.get("/payments/TRF_00aa")

    assert page.texts("h1 .amount") == ["10.50 USD"]
    assert page.texts("#state") == ["ARi has no way to show a payment’s current state."]


def test_the_navigation_and_the_search_box_lead_to_it(operator, rejected):
    index = operator.get("/payments")

    assert "Payments" in index.texts("nav a")
    assert f"{ID} withdrawal.rejected Ishtaran {SHOWN} USDC Events are missing" in index.texts("tbody tr")[0]
    for url in (f"/payments?q=WithdrawalId: {ID.upper()},", f"/go?q={ID}", "/go?q=ABCDEF12"):
        assert operator.get(url).url == f"/payments/{ID}"


def test_a_viewer_is_refused_alike_whether_or_not_the_id_exists(viewer, rejected):
    for path in ("", f"/{ID}", f"/{TWIN}", f"/{ID}/state"):
        assert viewer.get(f"/payments{path}").status == 403
    assert "Payments" not in viewer.get("/").texts("nav a")
