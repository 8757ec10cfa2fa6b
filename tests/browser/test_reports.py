"""A report follows the browser's time zone, and prints without the console around it."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from dashboard.simulator.ishtaran.deliveries import Status


def test_a_report_is_in_the_browsers_zone_and_prints_as_a_table(ish, mirror, shop, open_tab):
    ish.add_delivery(shop, status=Status.DELIVERED, created_at=datetime(2025, 4, 1, 2, 59, tzinfo=UTC))
    mirror.sync()
    tab = open_tab("viewer")
    tab.goto("/")
    tab.goto("/reports/2025-03")
    expect(tab.locator("#period")).to_contain_text("America/Sao Paulo")
    expect(tab.locator("[data-label=Events]")).to_have_text("1")

    tab.set_viewport_size({"width": 700, "height": 1000})
    tab.emulate_media(media="print")
    expect(tab.get_by_role("link", name="Export CSV")).to_be_hidden()
    expect(tab.get_by_role("navigation", name="Main")).to_be_hidden()
    expect(tab.locator(".summary tbody tr")).to_have_css("display", "table-row")
