"""Setting up a channel and acknowledging an alert, in Chromium."""

import re

from playwright.sync_api import expect

from tests.support.listeners import Listener
from tests.support.waiting import wait_until


def test_an_admin_sets_up_a_channel_and_takes_an_alert(tab):
    expect(tab).to_have_title(re.compile(r"^\([1-9]\d*\) Overview"))
    tab.get_by_role("link", name=re.compile("alerts? to acknowledge")).click()
    tab.get_by_role("link", name="Add a channel").click()
    with Listener() as listener:
        tab.get_by_label("URL").fill(listener.url)
        tab.get_by_role("button", name="Add the channel").click()
        tab.get_by_role("button", name="Send a test").click()
        expect(tab.locator("#toasts")).to_contain_text("JSON accepted the test")
        summary = wait_until(lambda: [each for each in listener.notices if "starts with" in each["title"]])
        assert "unresolved dead letters at legacy.localhost" in summary[0]["message"]
        tab.get_by_role("link", name="Edit").click()
        tab.once("dialog", lambda dialog: dialog.accept())
        tab.get_by_role("button", name="Remove JSON").click()

    tab.get_by_role("link", name="Back to the overview").click()
    tab.get_by_role("link", name="Alerts", exact=True).click()
    row = tab.get_by_role("listitem").filter(has_text="dead letters at legacy.localhost")
    row.get_by_role("button", name="Acknowledge").click()
    expect(row).to_contain_text("Acknowledged by demo@example.com")
    row.get_by_text("Mute", exact=True).click()
    row.get_by_role("button", name="For 2 hours").click()
    expect(row.get_by_role("button", name="Unmute")).to_be_visible()
