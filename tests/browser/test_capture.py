"""Finding a dead letter's payload, from the outage to the story of its settlement."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browsing import check_accessible, steer


@pytest.fixture
def connection_settings(sim, connection_settings):
    return connection_settings | {"capture_url": sim.url}


def test_an_admin_turns_capture_on(open_tab, mirror, shop):
    mirror.sync()
    tab = open_tab()
    tab.goto("/capture")
    tab.get_by_role("link", name="Turn capture on").click()
    expect(tab.get_by_text("The address must be public.")).to_be_visible()
    check_accessible(tab)

    tab.get_by_role("button", name="Turn capture on").click()

    expect(tab.get_by_text("Capture is on for Ishtaran.")).to_be_visible()


def test_an_operator_finds_the_payload_of_a_dead_letter(own_demo, tab):
    steer(tab, "shop.localhost", "Break")
    steer(tab, None, "Send an event")
    steer(tab, "shop.localhost", "Use up its retries")
    tab.goto("/?connection=Ishtaran demo")
    tab.get_by_role("button", name="Sync now").click()
    tab.get_by_role("link", name=re.compile(r"^\d+ at shop")).click()
    tab.locator("tr", has_text="settlement.executed").locator("[data-panel]").first.click()

    match = tab.locator("#match")
    expect(match.get_by_role("heading")).to_have_text("Probable payload Unique match")
    body = match.locator("pre").inner_text()
    assert re.search(r'"GrossAmount":\d+\.\d{18},', body)

    match.get_by_role("link", name="Open the event").click()
    expect(tab.locator("#payload .raw")).to_have_text(body)
    expect(tab.locator("#reach li", has_text="shop.localhost")).to_contain_text("Probably did not arrive")
    expect(tab.locator("#reach li", has_text="ledger.localhost")).to_contain_text("Probably arrived")
    check_accessible(tab)
    tab.get_by_role("link", name="Current state").click()
    expect(tab.get_by_role("heading", name="Settlement")).to_contain_text("Completed")
    check_accessible(tab)

    tab.goto("/events")
    tab.get_by_role("searchbox").fill(json.loads(body)["TransactionId"].upper())
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="Its events, oldest first")).to_be_visible()
    expect(tab.locator("tbody .event-type")).to_have_text(["settlement.executed"])
    check_accessible(tab)
