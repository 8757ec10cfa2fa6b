"""Every page that has a fixed address. The others are checked where a test's flow reaches them."""

import pytest

from dashboard.accounts import links
from dashboard.core.database import db
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.operations.connecting import connect
from tests.support.browsing import check_accessible
from tests.support.visitor import PASSWORD

WATCHING = [
    "/",
    "/incidents",
    "/incidents/1",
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
    *("/reports", "/reports/targets/1", "/alerts/rules/connections/1"),
    *("/alerts/channels", "/alerts/channels/new", "/alerts/rules", "/users", "/tokens"),
]
FINDING_THE_WAY = [
    "/settings",
    "/setup",
    "/secrets",
    "/erase",
    "/manual",
    "/manual/readme",
    "/manual/reference",
]


@pytest.mark.parametrize(
    "paths",
    [WATCHING, RUNNING, SETTING_UP, FINDING_THE_WAY],
    ids=["watching", "running", "setting up", "finding the way"],
)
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


@pytest.mark.parametrize("connection_settings", [{}], ids=["no connection"])
def test_nor_has_the_first_run_or_a_sync_that_is_down(address, new_context, mirror, sim, ish, shop):
    page = new_context(base_url=address).new_page()
    page.goto(f"/welcome/{links.set_up_token()}")
    check_accessible(page)
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("Type it again").fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()
    page.get_by_role("heading", name="Connect to Ishtaran").wait_for()
    check_accessible(page)
    page.goto("/setup")
    check_accessible(page)

    name, actor = "Ishtaran production " * 3, "a.long.address." * 6 + "@example.com"
    details = ConnectionDetails(
        "ishtaran",
        name=name,
        base_url=sim.url,
        account=ish.organization_id,
        username=ish.email,
        password=ish.password,
    )
    connect(details, actor)
    ish.add_delivery(shop)
    mirror.sync()
    ish.password = "changed"
    ish.expire_tokens()
    ish.revoke_refresh_tokens()
    mirror.sync()
    db.session.commit()
    for path in ("/", "/sync"):
        page.goto(path)
        assert "Ishtaran refused" in page.locator("main").inner_text()
        check_accessible(page)

    for path, width in (("/audit", 1360), ("/dead-letters", 800)):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path)
        assert page.evaluate("() => document.documentElement.scrollWidth") == width, path
    page.close()
