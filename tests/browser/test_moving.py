"""The demo's inactive endpoint is moved to the spare URL, and its backlog follows."""

import re

from playwright.sync_api import expect

from tests.support.browsing import steer


def test_a_dead_endpoint_is_moved_and_its_backlog_replayed(own_demo, tab):
    tab.goto("/demo")
    spare = tab.locator("#spare code").text_content()
    tab.goto("/endpoints?connection=Ishtaran demo")
    tab.get_by_role("link", name=re.compile(r"^legacy\S+$")).click()
    tab.get_by_role("button", name="Move").click()
    tab.get_by_role("link", name="Register the new URL").click()
    tab.locator("[name=url]").fill(spare)
    tab.get_by_role("button", name="Continue").click()
    tab.get_by_role("button", name="Register on").click()

    secret = tab.locator(".handout code").text_content()
    tab.get_by_role("button", name="I have stored it").click()
    steer(tab, re.search(r"//([^:/]+)", spare)[1], "Deploy", secret)
    steer(tab, None, "Send an event")
    tab.get_by_role("button", name="Continue").click()
    expect(tab.locator("#backlog")).to_be_visible()
    checklist = tab.url

    tab.locator("#backlog a").first.click()
    tab.locator("tbody tr").first.get_by_role("checkbox").check()
    tab.locator("#ticked").get_by_role("button", name="Replay").click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Replay")

    tab.goto(checklist)
    tab.get_by_role("button", name="Replay the backlog").click()
    tab.get_by_label("Signing secret").fill(secret)
    tab.get_by_label("Events a second").fill("100")
    tab.get_by_role("button", name=re.compile(r"^Replay \d+ events")).click()
    expect(tab.locator("#statement")).to_be_visible()

    tab.goto(checklist)
    tab.get_by_role("button", name="Finish the move").click()
    expect(tab.locator("#summary")).to_contain_text("Nothing was unresolved when the move was finished.")
