"""The scripts speak the page's language."""

import re

from playwright.sync_api import expect

from dashboard.core import assets
from tests.support.translation import PseudoTranslations, translate

SPANISH_DATE = re.compile(r"^\d+ (de )?(ene|feb|mar|abr|may|jun|jul|ago|sept?|oct|nov|dic)\b")


def test_a_script_translates_a_plural(open_tab, dead, monkeypatch):
    page = open_tab()
    translate(monkeypatch)
    page.goto("/dead-letters")

    for row, label in enumerate(["Redeliver 1 selected dead letter…", "Redeliver 2 selected dead letters…"]):
        page.locator("tbody [type=checkbox]").nth(row).check()
        expect(page.locator("#ticked [value=redeliver]")).to_have_text(PseudoTranslations().gettext(label))


def test_scripts_format_by_the_account_and_not_by_the_browser(open_tab, dead):
    page = open_tab()
    page.goto("/account")
    page.get_by_label("Language and number format").select_option("es-AR")
    page.get_by_role("button", name="Save the language").click()

    expect(page.locator("html")).to_have_attribute("lang", "es-AR")
    page.goto("/audit")
    expect(page.locator("time[data-style=full]").first).to_have_text(SPANISH_DATE)
    script = page.locator("link[href$='/i18n.js']").get_attribute("href")
    assert page.evaluate("async (url) => (await import(url)).number(5449.5)", script) == "5.449,5"


def test_no_script_formats_by_the_browsers_language():
    scripts = [each for each in (assets.STATIC / "js").glob("*.js") if each.name != "i18n.js"]

    assert scripts
    assert [each.name for each in scripts if re.search(r"\bIntl\.|\.toLocale", each.read_text())] == []
