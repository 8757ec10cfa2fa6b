"""The side menu on a phone, and across its own refresh."""

from playwright.sync_api import expect

from tests.support.browsing import check_accessible, refresh


def test_a_phone_reaches_the_pages_of_a_section_and_of_settings(open_tab, mirror):
    page = open_tab(phone=True)
    page.goto("/")
    menu = page.get_by_role("navigation", name="Main")

    page.get_by_role("button", name="Menu").tap()
    expect(menu.get_by_role("link", name="Secrets")).to_be_hidden()
    menu.get_by_label("More under Endpoints").tap()
    refresh(page, "menu")
    check_accessible(page)
    menu.get_by_role("link", name="Secrets").tap()
    page.wait_for_url("/secrets")

    page.get_by_role("button", name="Menu").tap()
    menu.get_by_role("link", name="Settings").tap()
    page.get_by_role("main").get_by_role("link", name="Users").tap()
    page.get_by_role("main").get_by_role("link", name="Settings").tap()
    page.wait_for_url("/settings")

    page.get_by_role("button", name="Go to").tap()
    expect(page.get_by_role("dialog", name="Go to")).to_be_visible()
