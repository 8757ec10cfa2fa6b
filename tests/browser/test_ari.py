"""The demo's ARi suspension, through to the replay of what it lost."""

import re

from playwright.sync_api import expect

from tests.support.browsing import check_accessible, secret_of, steer

HOST = "treasury.localhost"


def test_a_suspension_is_noticed_reactivated_and_replayed_with_no_event_processed_twice(own_demo, tab):
    top = tab.locator(".finding").first
    expect(top).to_contain_text(re.compile(rf"{HOST}\S+ is suspended"))
    tab.goto("/endpoints")
    tab.get_by_role("link", name=re.compile(rf"^{HOST}\S+$")).click()
    expect(tab.get_by_text("ARi keeps no delivery history")).to_be_visible()
    check_accessible(tab)

    tab.get_by_role("link", name="What it missed").click()
    expect(tab.locator("tbody")).to_contain_text("transfer.completed")
    expect(tab.locator("#step-reconcile")).to_have_count(0)
    check_accessible(tab)
    event_id = tab.locator("tbody .lead .id code").first.text_content()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Export CSV").click()
    assert event_id in download.value.path().read_text()

    steer(tab, HOST, "Fix")
    tab.get_by_role("button", name="Reactivate").click()
    expect(tab.get_by_text("is active again on ARi demo.")).to_be_visible()
    tab.locator("#step-replay").get_by_role("button", name="Replay").click()
    tab.get_by_label("Signing secret").fill(secret_of(tab, HOST))
    tab.get_by_label("Events a second").fill("100")
    check_accessible(tab)
    tab.get_by_role("button", name=re.compile(r"^Replay \d+ events")).click()
    expect(tab.locator("#statement")).to_contain_text(re.compile(r"(Delivered|Recovered): \d\d"))

    tab.goto("/?connection=ARi demo")
    expect(tab.get_by_text("Hookwatch cannot say that your app gets its events.")).to_be_visible()
    expect(tab.locator(".finding, .all-clear")).to_have_count(0)

    tab.goto("/demo")
    tab.get_by_role("listitem").filter(has_text=HOST).get_by_role("link", name="Processed").click()
    # It had processed the oldest before it broke.
    expect(tab.locator("#handled li", has_text=event_id)).to_contain_text("Dropped as a duplicate")
    expect(tab.locator("#handled li").first).to_contain_text("Processed")
    expect(tab.locator("#handled")).not_to_contain_text("second time")
    check_accessible(tab)
