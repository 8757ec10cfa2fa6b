"""A refresh keeps the reader's place, and hides nothing. The page's clock moves only when a test moves it."""

import pytest
from playwright.sync_api import expect

from dashboard.accounts import actions as accounts
from dashboard.accounts.models import Role, User
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.browsing import let_pass, refresh, stop_clock

HELD = "Newer rows will appear when you pause."


@pytest.fixture
def deliver(mirror, sim, ish, shop):
    def add(count, status=Status.DELIVERED, **details):
        sim.advance(1)
        added = [
            ish.add_delivery(shop, status=status, created_at=sim.clock.now(), **details) for _ in range(count)
        ]
        mirror.sync()
        return added

    return add


def visit(page, path):
    stop_clock(page)
    page.goto(path)
    return page


def refuse_the_password(ish, mirror):
    ish.password = "changed"
    ish.expire_tokens()
    ish.revoke_refresh_tokens()
    mirror.sync()


def pin(row):
    """The same row, wherever it moves."""
    return row.page.locator(f"#{row.get_attribute('id')}")


def top_of(row):
    return pytest.approx(row.bounding_box()["y"], abs=1.5)


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_the_row_being_read_stays_in_its_place(open_tab, deliver, phone):
    deliver(60)
    page = visit(open_tab(phone=phone), "/deliveries")
    rows = page.locator("tbody tr")
    row = pin(rows.nth(30))
    row.evaluate("(row) => row.scrollIntoView({ block: 'center' })")
    place = top_of(row)

    for arrivals in (3, 40):  # The second lot would push it to an older page.
        deliver(arrivals)
        newest = rows.first.get_attribute("id")
        let_pass(page, 5)
        expect(rows.first).not_to_have_id(newest)
        assert row.bounding_box()["y"] == place

    page.evaluate("() => scrollTo(0, 0)")
    refresh(page)
    expect(rows).to_have_count(50)


def test_a_hold_ends_after_a_few_idle_seconds_and_the_selection_stays(open_tab, deliver):
    deliver(5)
    page = visit(open_tab(), "/deliveries")
    rows = page.locator("tbody tr")
    selected = pin(rows.first).locator(".event-type")
    selected.select_text()
    selected.hover()
    deliver(1)

    refresh(page)
    expect(page.get_by_text(HELD)).to_be_visible()
    expect(rows).to_have_count(5)
    expect(page.locator("#total")).to_contain_text("6 deliveries")

    let_pass(page, 5)
    expect(rows).to_have_count(6)
    expect(page.get_by_text(HELD)).to_be_hidden()
    assert page.evaluate("() => getSelection().toString()") == "settlement.executed"


def test_a_held_row_never_shows_a_status_that_it_has_left(open_tab, deliver):
    _, moved_on = deliver(2, Status.RETRYING)
    page = visit(open_tab(), "/deliveries?status=retrying")
    row = page.locator("tbody tr", has_text=moved_on.id)
    row.hover()
    moved_on.status, moved_on.attempt_count = Status.DELIVERED, moved_on.attempt_count + 1
    deliver(0)

    refresh(page)

    expect(row).to_be_visible()
    expect(row.locator(".badge")).to_be_hidden()


@pytest.mark.parametrize("path", ["/", "/sync"])
def test_neither_a_pointer_nor_a_selection_hides_an_outage(open_tab, deliver, mirror, ish, path):
    deliver(1)
    page = visit(open_tab(), path)
    if path == "/sync":
        page.get_by_text("The latest passes").click()
    page.locator("main").select_text()
    page.locator("tr[data-row]").first.hover()
    ish.add_endpoint("https://new.example.com/hooks")
    mirror.sync()
    refuse_the_password(ish, mirror)

    refresh(page)

    expect(page.locator("main").get_by_text("Ishtaran refused").first).to_be_in_viewport()
    expect(page.locator(".all-clear")).to_have_count(0)


def test_a_button_stays_under_a_resting_pointer(open_tab, deliver):
    deliver(30, Status.DEAD_LETTER)
    page = visit(open_tab(), "/dead-letters")
    button = page.locator("tbody").get_by_role("button", name="Redeliver").nth(1)
    button.hover()
    place = top_of(button)
    deliver(1, Status.DEAD_LETTER, last_error="Connection refused")

    let_pass(page, 5)

    expect(page.locator("#causes li")).to_have_count(2)
    assert button.bounding_box()["y"] == place
    expect(page.locator("#status")).to_be_in_viewport()


def test_the_list_moves_on_after_esc_has_closed_the_panel(open_tab, deliver):
    deliver(3)
    page = visit(open_tab(), "/deliveries")
    page.locator("[data-panel]").first.click()
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    deliver(1)

    let_pass(page, 5)

    expect(page.locator("tbody tr")).to_have_count(4)


@pytest.mark.parametrize("path", ["/deliveries", "/dead-letters"])
def test_a_pickers_counts_are_refreshed_and_its_ticks_stay(open_tab, deliver, path):
    deliver(2, Status.DEAD_LETTER, event_type="refund.executed")
    page = visit(open_tab(), path)
    page.locator("summary", has_text="Event type").click()
    page.get_by_label("refund.executed").check()
    deliver(1, Status.DEAD_LETTER, event_type="refund.executed")
    deliver(1, Status.DEAD_LETTER, event_type="deposit.confirmed")

    refresh(page)

    expect(page.locator(".option:has(:checked)")).to_have_text("refund.executed 3")
    expect(page.get_by_label("deposit.confirmed")).to_be_visible()
    expect(page.locator("#endpoint-options .muted")).to_have_text("4")


def test_the_connections_table_is_refreshed(open_tab, deliver, mirror, ish):
    deliver(1)
    page = visit(open_tab(), "/connections")
    expect(page.locator("tbody .badge")).to_have_text("In sync")
    refuse_the_password(ish, mirror)

    let_pass(page, 5)

    expect(page.locator("tbody .badge")).to_have_class("badge bad")


def test_a_new_role_reaches_an_open_page(open_tab, admin, mirror, console_errors):
    page = visit(open_tab(email="ana@example.com"), "/connections")
    [ana] = mirror.all(User, email="ana@example.com")
    accounts.change_role(ana.id, Role.VIEWER, "a colleague")

    let_pass(page, 11)

    expect(page.locator(".account")).to_contain_text("Viewer")
    expect(page.get_by_role("link", name="Users")).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text("needs the Admin role")
    page.close()
    console_errors[:] = [each for each in console_errors if "403" not in each]
