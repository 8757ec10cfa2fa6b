import re

from playwright.sync_api import expect

from tests.support.browsing import refresh


def test_a_refresh_takes_nothing_away(tab):
    tab.goto("/dead-letters")
    box = tab.locator("tbody [type=checkbox]").nth(3)
    box.check()
    tab.locator("#causes > summary").click()
    tab.get_by_role("searchbox").fill("half typed")
    tab.locator("tbody").get_by_role("button", name="Dismiss").nth(3).click()
    reason = tab.get_by_label("Why are you dismissing it?")
    reason.fill("still thinking")

    refresh(tab)

    expect(reason).to_be_focused()
    expect(reason).to_have_value("still thinking")
    tab.keyboard.press("Escape")
    expect(box).to_be_checked()
    expect(tab.locator("#causes")).to_have_attribute("open", "")
    expect(tab.get_by_role("searchbox")).to_have_value("half typed")
    expect(tab.get_by_role("button", name="Redeliver 1 selected dead letter")).to_be_visible()


def test_a_hidden_tab_asks_for_nothing(tab):
    tab.clock.install()
    tab.goto("/jobs")
    tab.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        window.asked = 0;
        window.fetch = () => new Promise(() => window.asked++);
    }""")
    tab.clock.run_for(60_000)
    assert tab.evaluate("() => window.asked") == 0

    tab.evaluate("() => delete document.hidden && document.dispatchEvent(new Event('visibilitychange'))")
    tab.wait_for_function("() => window.asked > 0")


def test_the_keyboard_moves_ticks_and_opens(tab):
    tab.goto("/dead-letters?cause=refused")
    posts = []
    tab.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    second = tab.locator("tbody tr").nth(1)
    for key in "jjjkx":
        tab.keyboard.press(key)
    expect(second.get_by_role("checkbox")).to_be_checked()

    tab.keyboard.press("Enter")
    delivery_id = second.locator("td.lead .id code").inner_text()
    expect(tab.locator("#panel")).to_contain_text(delivery_id)
    expect(tab).to_have_url(re.compile(f"/deliveries/{delivery_id}$"))
    expect(second).to_be_in_viewport()
    tab.keyboard.press("Escape")
    expect(tab.locator("#panel")).to_be_hidden()
    expect(tab).to_have_url(re.compile("cause=refused$"))

    tab.keyboard.press("?")
    expect(tab.get_by_role("dialog")).to_contain_text("Next and previous row")
    tab.keyboard.press("Escape")
    tab.keyboard.press("/")
    tab.keyboard.type("jkx?/")
    expect(tab.get_by_role("searchbox")).to_have_value("jkx?/")
    assert posts == []

    tab.keyboard.press("Control+k")
    tab.keyboard.type(delivery_id.upper())
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="Attempts")).to_be_visible()


def test_single_keys_can_be_turned_off(tab):
    tab.goto("/account")
    tab.get_by_label("Single-key shortcuts").select_option("off")
    tab.goto("/deliveries")
    for key in "j/?":
        tab.keyboard.press(key)

    assert tab.evaluate("() => document.activeElement.tagName") == "BODY"


def test_dragging_over_the_chart_lists_that_time(tab):
    plot = tab.locator(".u-over").first
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    tab.mouse.move(box["x"] + box["width"] * 4.5 / 24, box["y"] + 50)
    tab.mouse.down()
    tab.mouse.move(box["x"] + box["width"] * 9.5 / 24, box["y"] + 50, steps=5)
    tab.mouse.up()

    expect(tab).to_have_url(re.compile(r"/deliveries\?from=.*&to="))
    span = "() => { const q = new URL(location).searchParams; return new Date(q.get('to')) - new Date(q.get('from')); }"
    assert tab.evaluate(span) == 6 * 3_600_000


def test_a_time_is_typed_in_the_readers_zone(tab):
    tab.goto("/deliveries")
    tab.locator("summary", has_text="Time").click()
    tab.get_by_label("From", exact=True).fill("2026-09-10T09:00")
    tab.get_by_role("button", name="Apply").click()

    expect(tab).to_have_url(re.compile(r"\?from=2026-09-10T12%3A00%3A00.000Z$"))


def test_losing_hookwatch_shows_as_stale_data(tab, console_errors):
    tab.context.set_offline(True)
    expect(tab.get_by_role("alert")).to_contain_text("may be out of date")
    expect(tab.get_by_text("In sync").first).to_be_hidden()
    tab.get_by_role("button", name="Sync now").click()
    expect(tab.locator("#toasts")).to_contain_text("did not answer")

    tab.context.set_offline(False)
    expect(tab.locator("#offline")).to_be_hidden()
    console_errors[:] = [
        each for each in console_errors if not re.search("DISCONNECTED|htmx:|NETWORK_CHANGED", each)
    ]


def test_an_ended_session_returns_to_the_same_place(demo, tab, console_errors):
    tab.goto("/deliveries?status=retrying")
    tab.context.clear_cookies()
    expect(tab).to_have_url(re.compile("/login"))
    demo.sign_in(tab)

    expect(tab).to_have_url(re.compile(r"/deliveries\?status=retrying$"))
    console_errors[:] = [each for each in console_errors if "401" not in each]
