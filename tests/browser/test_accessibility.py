"""Every page that has a fixed address. The others are checked where a test's flow reaches them."""

import pytest

from tests.support.browsing import check_accessible

WATCHING = [
    "/",
    "/endpoints",
    "/deliveries?status=retrying",
    "/dead-letters",
    "/jobs",
    "/jobs/paste",
    "/events",
]
RUNNING = ["/alerts", "/alerts/past", "/alerts/1", "/sync", "/audit", "/doctor", "/demo", "/account"]
SETTING_UP = [
    *("/connections", "/connections/new", "/connections/1", "/endpoints/new?connection=ARi demo", "/capture"),
    *("/alerts/channels", "/alerts/channels/new", "/alerts/rules", "/users", "/tokens"),
]


@pytest.mark.parametrize("paths", [WATCHING, RUNNING, SETTING_UP], ids=["watching", "running", "setting up"])
def test_no_page_has_a_violation(tab, paths):
    tab.locator("[data-open-alerts]").wait_for()
    for path in paths:
        assert tab.goto(path).ok, path
        check_accessible(tab)


def test_nor_has_an_endpoint_a_delivery_an_error_or_the_sign_in_page(tab, console_errors):
    tab.get_by_role("link", name="Investigate").first.click()
    tab.get_by_text("open it as a table").click()
    check_accessible(tab)
    tab.goto("/deliveries?status=retrying")
    tab.goto(tab.locator("[data-panel]").first.get_attribute("href"))
    check_accessible(tab)

    assert tab.goto("/deliveries?status=broken").status == 400
    check_accessible(tab)
    tab.get_by_role("button", name="Sign out").click()
    tab.get_by_role("heading", name="Sign in").wait_for()
    check_accessible(tab)
    console_errors[:] = [each for each in console_errors if "400" not in each]
