"""An ARi suspension, through to reactivation."""

from playwright.sync_api import expect

from tests.support.browsing import check_accessible, steer

HOST = "treasury.example.com"


def test_a_suspended_webhook_is_noticed_reactivated_and_its_events_exported(tab):
    tab.goto("/capture?connection=ARi demo")
    tab.get_by_role("link", name="Turn capture on").click()
    tab.get_by_role("button", name="Turn capture on").click()
    expect(tab.get_by_text("Capture is on for ARi demo.")).to_be_visible()

    steer(tab, HOST, "Break")
    steer(tab, None, "Send an event")
    steer(tab, HOST, "Run out its retries")
    tab.goto("/")
    tab.mouse.move(5, 5)
    top = tab.locator(".finding").first
    expect(top).to_contain_text(f"{HOST}/hooks/ari is suspended")

    steer(tab, None, "Send an event")
    steer(tab, HOST, "Fix")
    top.get_by_role("link", name="Open").click()
    expect(tab.get_by_text("ARi keeps no delivery history")).to_be_visible()
    check_accessible(tab)
    tab.get_by_role("button", name="Reactivate").click()
    expect(tab.get_by_text("is active again on ARi demo.")).to_be_visible()

    tab.get_by_role("link", name="What it missed").click()
    expect(tab.locator("tbody")).to_contain_text("transfer.completed")
    check_accessible(tab)
    event_id = tab.locator("tbody [data-opens]").first.get_attribute("title")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Export CSV").click()
    assert event_id in download.value.path().read_text()

    tab.goto("/?connection=ARi demo")
    expect(tab.get_by_text("Hookwatch cannot say that your app gets its events.")).to_be_visible()
    expect(tab.locator(".finding, .all-clear")).to_have_count(0)
