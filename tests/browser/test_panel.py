"""The list goes on working while a delivery is open beside it."""

import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def beside(open_tab, dead):
    """The third row is open. Another page came first, so that going back too far shows."""
    page = open_tab()
    page.goto("/account")
    page.goto("/deliveries?status=dead_letter")
    page.locator("tbody [data-panel]").nth(2).click()
    expect(page.locator("#panel")).to_contain_text("Attempts")
    return page


def test_j_goes_on_from_the_open_row(beside):
    beside.keyboard.press("j")

    expect(beside.locator("tbody tr").nth(3)).to_be_focused()


def test_esc_closes_a_picker_and_only_then_the_panel(beside):
    beside.locator("summary", has_text="Event type").click()
    beside.evaluate("() => { window.backs = 0; navigation.onnavigate = () => window.backs++; }")
    beside.keyboard.press("Escape")
    expect(beside.locator(".picker[open]")).to_have_count(0)
    beside.keyboard.press("j")
    expect(beside.locator("tbody tr").nth(3)).to_be_focused()
    assert beside.evaluate("() => window.backs") == 0

    beside.keyboard.press("Escape")
    expect(beside.locator("#panel")).to_be_hidden()


def test_a_double_click_on_close_only_closes_the_panel(beside):
    beside.get_by_label("Close the panel").dblclick()

    expect(beside.locator("#panel")).to_be_hidden()
    expect(beside.get_by_role("dialog")).to_have_count(0)
    beside.get_by_role("link", name="Events").click()
    beside.wait_for_url("/events")
    beside.go_back()
    expect(beside).to_have_url("/deliveries?status=dead_letter")


def test_a_search_is_of_the_list_and_back_returns_to_it(beside, dead):
    beside.get_by_role("searchbox").fill(dead[0].id)
    beside.keyboard.press("Enter")

    expect(beside).to_have_url(re.compile(f"/deliveries\\?status=dead_letter&q={dead[0].id}$"))
    expect(beside.locator("tbody tr")).to_have_count(1)
    beside.go_back()
    expect(beside.locator("tbody tr")).to_have_count(5)
