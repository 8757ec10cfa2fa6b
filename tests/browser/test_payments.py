"""From an id to the redelivery of what its payment is missing."""

import pytest
from playwright.sync_api import expect

from tests.mirror.payments.conftest import (  # noqa: F401
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
    work,
)
from tests.support.browsing import check_accessible, refresh


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_payment_loads_its_state_and_leads_to_a_preview(ish, receiver, capture, work, open_tab, phone):  # noqa: F811
    receiver.fail(503)
    withdrawal = ish.emit("withdrawal.requested")[0].event.payload["WithdrawalId"]
    ish.emit("withdrawal.rejected", WithdrawalId=withdrawal)
    work(6 * 3600)
    tab = open_tab("operator", phone=phone)
    tab.goto("/payments")
    check_accessible(tab)

    tab.get_by_label("Find a payment").fill(withdrawal[:8].upper())
    tab.get_by_role("button", name="Find", exact=True).click()

    expect(tab.locator("#state")).to_contain_text("Rejected")
    check_accessible(tab)
    assert tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
    tab.get_by_role("button", name="Send what is missing").click()
    expect(tab.get_by_role("button", name="Redeliver 2 dead letters")).to_be_visible()


def test_the_dead_letters_have_room_for_a_long_amount(sim, ish, receiver, capture, work, open_tab):  # noqa: F811
    receiver.fail(503)
    ish.emit(
        "settlement.split_portion_retained", Amount="1234567.123456789012345678", AssetNetworkId="unlisted"
    )
    work(6 * 3600)
    tab = open_tab("operator")
    tab.goto("/dead-letters")

    expect(tab.locator("td.payment")).to_contain_text("unknown asset")
    for width in (390, 1130, 1280, 1360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("() => document.documentElement.scrollWidth - innerWidth") <= 0, width

    amount, rest = tab.locator("td.payment [data-exact]"), tab.locator("td.payment data .rest")
    assert rest.evaluate("(rest) => rest.offsetWidth") == 0
    amount.press("Enter")
    refresh(tab)
    expect(amount).to_have_text("1,234,567.123456789012345678")
    assert rest.evaluate("(rest) => rest.offsetWidth") > 0
    assert tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
