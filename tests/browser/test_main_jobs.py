import re

from playwright.sync_api import expect

from tests.support.browsing import check_accessible, press, steer


def test_watching_deliveries(tab):
    expect(tab.locator("#findings")).to_contain_text(re.compile(r"notify\S+ is failing"))
    expect(tab.locator(".chart canvas")).to_be_visible()
    tab.get_by_role("link", name="Deliveries", exact=True).click()
    before = tab.locator("#total strong").inner_text()
    steer(tab, None, "Send an event")
    expect(tab.locator("#total strong")).not_to_have_text(before)

    tab.get_by_role("link", name="Retrying").click()
    expect(tab).to_have_url(re.compile("status=retrying"))
    tab.locator("tbody a[data-panel]").last.click()
    expect(tab.locator("#timeline")).to_contain_text("it becomes a dead letter between")
    expect(tab.locator("#timeline")).to_contain_text("502 (Bad Gateway)")
    time = tab.locator("#panel time[data-style=full]").first
    assert (int(time.get_attribute("title")[11:13]) - int(time.inner_text()[-8:-6])) % 24 == 3


def test_filtering_by_event_type_with_the_keyboard(tab):
    tab.goto("/deliveries")
    press(tab, tab.locator("summary", has_text="Event type"))
    press(tab, tab.get_by_label("refund.executed"))
    press(tab, tab.get_by_label("withdrawal.*"))
    press(tab, tab.get_by_role("button", name="Apply"))

    expect(tab).to_have_url(re.compile(r"\?eventType=refund.executed&eventType=withdrawal.\*$"))
    types = tab.locator("tbody .event-type")
    expect(types).to_have_count(50)
    assert all(re.fullmatch(r"withdrawal\.\w+|refund\.executed", each) for each in types.all_inner_texts())
    press(tab, tab.get_by_role("link", name=re.compile("^Dead letter ")))
    expect(tab).to_have_url(re.compile("eventType=withdrawal.*status=dead_letter"))
    tab.go_back()
    expect(tab.locator("summary", has_text="withdrawal.*")).to_be_visible()


def test_redelivering_in_one_click_and_dismissing(tab):
    tab.goto("/dead-letters?cause=timeout")
    row, other = tab.locator("tbody tr").nth(0), tab.locator("tbody tr").nth(1)
    expect(row).to_contain_text("your app may already have processed this")
    place = row.bounding_box()

    row.get_by_role("button", name="Redeliver", exact=True).dblclick()

    expect(row).to_contain_text("Recovered")
    assert row.bounding_box() == place
    press(tab, other.get_by_role("button", name="Dismiss"))
    check_accessible(tab)
    tab.get_by_label("Why are you dismissing it?").fill("Settled by hand")
    tab.keyboard.press("Enter")
    expect(other).to_contain_text("Settled by hand")
    press(tab, other.get_by_role("button", name="Undo"))
    expect(other).to_contain_text("Open")
    third = tab.locator("tbody tr").nth(2)
    press(tab, third.get_by_role("button", name="Redeliver", exact=True))
    expect(third).to_contain_text("Recovered")
    assert tab.url.endswith("/dead-letters?cause=timeout")
    row.locator("a[data-panel]").click()
    expect(tab.locator("#chain li")).to_have_count(2)
    check_accessible(tab)


def test_rotating_a_secret_with_the_keyboard(tab):
    press(tab, tab.get_by_role("link", name=re.compile(r"^shop\S+$")))
    press(tab, tab.get_by_role("button", name="Rotate secret"))
    with tab.expect_response("**/prepare"):
        press(tab, tab.get_by_label("I can write to the secret store"))
    tab.reload()
    expect(tab.get_by_label("I can write to the secret store")).to_be_checked()
    press(tab, tab.get_by_label("A deploy is ready"))
    check_accessible(tab)
    press(tab, tab.get_by_role("button", name="Rotate now"))

    secret = tab.locator(".handout code").text_content()
    press(tab, tab.get_by_role("button", name="Copy", exact=True))
    assert tab.evaluate("() => navigator.clipboard.readText()") == secret
    steer(tab, None, "Send an event")
    expect(tab.locator("#step-deploy")).to_contain_text("401")
    expect(tab.locator("#step-deploy")).to_contain_text("will give up on")
    expect(tab.locator("#step-verify")).to_contain_text("Waiting")
    expect(tab.locator(".handout code")).to_have_text(secret)
    check_accessible(tab)
    assert secret not in tab.evaluate("() => JSON.stringify([localStorage, sessionStorage, document.cookie])")

    press(tab, tab.get_by_role("button", name="I have stored it"))
    steer(tab, "shop.localhost", "Deploy", secret)
    steer(tab, None, "Send an event")
    steer(tab, None, "Skip the retry waits")
    press(tab, tab.get_by_label("The old secret is gone"))
    expect(tab.locator("#step-verify")).to_contain_text("Verified")
    expect(tab.locator("#aftermath")).to_contain_text("Retrying: 0")
    check_accessible(tab)
    press(tab, tab.get_by_role("button", name="Finish"))
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Verified")
    assert secret not in tab.content()


def test_an_outage_is_played_to_the_all_clear_and_an_endpoint_deactivated(own_demo, tab):
    steer(tab, "ledger.localhost", "Break")
    tab.goto("/?connection=Ishtaran demo")
    press(tab, tab.get_by_role("link", name="Recover", exact=True))
    press(tab, tab.locator("#toolbar").get_by_role("button", name="Redeliver"))
    tab.get_by_label("Redeliveries a second").fill("100")
    check_accessible(tab)
    press(tab, tab.get_by_role("button", name="Redeliver"))
    expect(tab.locator("#paused")).to_contain_text(re.compile(r"The canary to ledger\S+ failed"))
    expect(tab.locator("#progress h2")).to_contain_text(re.compile(r"^1 of"))
    check_accessible(tab)

    steer(tab, "ledger.localhost", "Fix")
    steer(tab, "notify.localhost", "Fix")
    steer(tab, None, "Skip the retry waits")
    tab.get_by_role("button", name="Try another canary").click()
    expect(tab.locator("#statement")).to_contain_text("none of them is unresolved")
    check_accessible(tab)

    tab.goto("/dead-letters?connection=Ishtaran demo")
    expect(tab.locator("tbody tr").first).to_contain_text("Inactive")
    tab.get_by_label("Select every open row").check()
    backlog = tab.locator("tbody tr").count()
    tab.get_by_role("button", name=f"Dismiss {backlog} selected dead letters").click()
    tab.get_by_label("Reason").fill("The legacy receiver is gone")
    tab.get_by_role("button", name=f"Dismiss {backlog} dead letters").click()
    expect(tab.get_by_role("heading", name=f"{backlog} of {backlog} dismissed now")).to_be_visible()
    tab.goto("/dead-letters?connection=Ishtaran demo")
    expect(tab.locator(".all-clear")).to_contain_text("Nothing is unresolved")
    expect(tab.locator(".all-clear")).to_contain_text(
        re.compile(rf"{backlog} dead letters .* were dismissed")
    )

    tab.get_by_role("link", name="Endpoints").click()
    tab.get_by_role("link", name=re.compile(r"^notify\S+$")).click()
    tab.get_by_role("link", name="Deactivate").click()
    tab.get_by_label("Type the host name").fill(re.search(r"notify.localhost:\d+", tab.content())[0])
    check_accessible(tab)
    tab.get_by_role("button", name="Deactivate").click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Inactive")
