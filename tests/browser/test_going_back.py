"""After Back or a reload, a form shows what the server says, and nothing that the browser remembered."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.accounts import actions as accounts
from dashboard.accounts.models import Role


@pytest.fixture
def die(mirror, sim, ish, shop):
    """Adds dead letters that are newer than the others."""

    def add(count):
        sim.advance(60)
        for _ in range(count):
            ish.add_delivery(shop)
        mirror.sync()

    return add


def test_a_tick_does_not_pass_to_a_newer_dead_letter(open_tab, die):
    die(3)
    page = open_tab()
    page.goto("/dead-letters")
    for row in (0, 1):
        page.locator("tbody [type=checkbox]").nth(row).check()
    page.get_by_role("button", name="Redeliver 2 selected").click()
    page.wait_for_url("/jobs/*")
    die(2)

    page.go_back()

    expect(page.locator("tbody tr")).to_have_count(5)
    expect(page.locator("main :checked")).to_have_count(0)


def test_a_reload_leaves_no_tick(open_tab, die):
    """Firefox, unlike Chromium, fills a form in again on a reload."""
    die(3)
    page = open_tab()
    page.goto("/dead-letters")
    page.locator("tbody [type=checkbox]").first.check()
    die(2)

    with page.expect_event("load"):
        page.evaluate("() => location.reload()")

    expect(page.locator("tbody tr")).to_have_count(5)
    expect(page.locator("main :checked")).to_have_count(0)


def test_a_secret_that_was_stored_does_not_come_back(open_tab, rotation, shop):
    page = open_tab("operator")
    page.goto(f"/rotations/{rotation.id}")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.get_by_text(shop.secret)).to_be_visible()
    page.goto("/account")
    other_tab = page.context.new_page()
    other_tab.goto(f"/rotations/{rotation.id}")
    other_tab.get_by_role("button", name="I have stored it").click()
    expect(other_tab.locator("#step-secret")).to_contain_text("Hookwatch’s copy is deleted")
    other_tab.close()

    page.go_back()

    expect(page.locator("#step-secret")).to_contain_text("Hookwatch’s copy is deleted")
    assert shop.secret not in page.content()


def test_a_role_does_not_come_back_or_pass_to_another_user(open_tab):
    accounts.add_user("carl@example.com", Role.VIEWER, None, "test")
    page = open_tab()
    page.goto("/users")
    page.get_by_label("Role of carl@example.com").select_option("admin")
    page.goto("/account")
    accounts.add_user("bea@example.com", Role.VIEWER, None, "test")

    page.go_back()

    for email in ("bea@example.com", "carl@example.com"):
        expect(page.get_by_label(f"Role of {email}")).to_have_value("viewer")


def test_the_filters_match_the_url(open_tab, mirror, ish, shop):
    ish.add_delivery(shop, "refund.executed")
    mirror.sync()
    page = open_tab()
    page.goto("/deliveries?to=2030-01-01T12:00:00Z")
    page.get_by_role("searchbox").fill("undone")
    page.locator("summary", has_text="Event type").click()
    page.get_by_label("refund.executed").check()
    page.locator("summary", has_text="Before").click()
    page.get_by_label("From", exact=True).fill("2020-01-01T09:00")
    page.get_by_label("To", exact=True).fill("2029-01-01T09:00")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("undone"))

    page.go_back()

    expect(page.get_by_label("From", exact=True)).to_have_value("")
    expect(page.get_by_label("To", exact=True)).to_have_value("2030-01-01T09:00")
    page.get_by_role("searchbox").press_sequentially("next")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/deliveries?q=next&to=2030-01-01T12%3A00%3A00Z")
