"""Times are shown and typed in the reader's zone."""

import re

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_page_names_its_time_zone_once(open_tab, phone):
    page = open_tab(phone=phone)
    for path in ("/deliveries", "/audit"):
        page.goto(path)
        expect(page.get_by_text("America/Sao Paulo").filter(visible=True)).to_have_count(1)


def test_a_period_that_ends_before_it_starts_is_caught_in_the_form(open_tab):
    page = open_tab()
    page.goto("/deliveries")
    page.locator("summary", has_text="Time").click()
    page.get_by_label("From", exact=True).fill("2026-09-10T09:00")
    end = page.get_by_label("To", exact=True)
    end.fill("2026-09-09T09:00")
    page.get_by_role("searchbox").click()
    page.keyboard.press("Enter")

    expect(end).to_be_focused()
    expect(end).to_have_js_property("validationMessage", "“To” must be later than “From”.")
    page.get_by_role("button", name="Last 1 h").click()
    expect(page).to_have_url(re.compile(r"/deliveries\?from=[^&]+$"))
