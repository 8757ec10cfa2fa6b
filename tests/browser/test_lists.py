"""What the lists have in view, on a desktop and on a phone."""

from playwright.sync_api import expect

from tests.support.browsing import check_accessible, refresh

ROWS_IN_VIEW = "(rows) => rows.filter((row) => row.getBoundingClientRect().bottom <= innerHeight).length"


def test_the_demo_shows_ten_dead_letters_under_one_primary_action(tab):
    tab.set_viewport_size({"width": 1440, "height": 900})
    for query in ("", "?connection=Ishtaran demo", "?connection=ARi demo"):
        tab.goto(f"/dead-letters{query}")

        assert tab.locator("tbody tr").evaluate_all(ROWS_IN_VIEW) >= 10, query
        expect(tab.locator("main .button.primary:visible")).to_have_count(1)
        expect(tab.locator("#toolbar").get_by_role("button", name="Dismiss")).to_have_count(0)


def test_a_bulk_action_beside_two_connections_is_of_the_one_that_it_names(tab):
    tab.goto("/dead-letters")
    button = tab.locator("#bulk-actions .primary")
    expect(button).to_contain_text("on Ishtaran demo")

    button.click()

    expect(tab.get_by_role("heading", level=1)).to_contain_text("Redeliver")
    expect(tab.locator("#status")).not_to_contain_text("ARi demo")


def test_the_menu_of_actions_stays_open_through_a_refresh(open_tab, dead):
    page = open_tab("operator")
    page.goto("/dead-letters")
    page.get_by_text("More actions").click()
    refresh(page)
    check_accessible(page)

    page.get_by_role("button", name="Dismiss 5 dead letters…").click()

    expect(page.get_by_role("button", name="Dismiss 5 dead letters", exact=True)).to_be_visible()


def test_filters_fold_away_on_a_phone_and_say_how_many_are_on(open_tab, dead, shop):
    page = open_tab(phone=True)
    page.goto(f"/deliveries?endpoint={shop.id}&eventType=settlement.*")
    picker = page.locator("summary", has_text="settlement.*")
    expect(picker).to_be_hidden()

    page.get_by_role("button", name="Filters (2)").tap()

    expect(picker).to_be_visible()
    check_accessible(page)


def test_a_long_endpoint_name_is_whole_and_an_id_is_short(open_tab, ish, mirror):
    ish.add_delivery(ish.add_endpoint("https://payments.production.example.com/webhooks/ishtaran/v2"))
    mirror.sync()
    page = open_tab()
    page.set_viewport_size({"width": 1180, "height": 800})
    page.goto("/deliveries")

    assert page.locator("td.name").evaluate("(cell) => cell.scrollWidth <= cell.clientWidth")
    assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("tbody .id .rest").evaluate("(rest) => rest.offsetWidth") == 0
