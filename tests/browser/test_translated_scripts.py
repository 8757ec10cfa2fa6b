"""The scripts speak the page's language."""

from playwright.sync_api import expect

from tests.support.translation import PseudoTranslations, translate


def test_a_script_translates_a_plural(app, open_tab, dead, monkeypatch):
    page = open_tab()
    translate(monkeypatch)
    page.goto("/dead-letters")

    for row, label in enumerate(["Redeliver 1 selected dead letter…", "Redeliver 2 selected dead letters…"]):
        page.locator("tbody [type=checkbox]").nth(row).check()
        expect(page.locator("#ticked [value=redeliver]")).to_have_text(PseudoTranslations().gettext(label))
