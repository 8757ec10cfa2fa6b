"""Takes the manual's pictures from the demo."""

import re
import tempfile
from pathlib import Path

from playwright.sync_api import Page, ViewportSize, sync_playwright

from tests.support.browsing import CHROMIUM, Demo
from tests.support.processes import Installation

IMAGES = Path(__file__).parent / "images"
SCREEN: ViewportSize = {"width": 1440, "height": 900}


def shoot(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_load_state("networkidle")
    page.screenshot(path=IMAGES / f"{name}.png")


def tour(page: Page) -> None:
    page.locator("[data-open-alerts]").wait_for()
    page.goto("/?range=7d")
    shoot(page, "overview")
    page.goto("/dead-letters?connection=Ishtaran+demo")
    shoot(page, "dead-letters")
    page.goto("/incidents?show=open")
    page.locator("[data-opens]", has_text=re.compile("ledger", re.IGNORECASE)).first.click()
    page.locator("#money").wait_for()
    shoot(page, "incident")
    page.goto("/go?q=shop.localhost")
    page.get_by_role("button", name="Rotate secret").click()
    page.get_by_label("I can write to the secret store").check()
    shoot(page, "rotation")


with (
    tempfile.TemporaryDirectory() as folder,
    Installation(Path(folder)) as installation,
    sync_playwright() as playwright,
):
    demo = Demo(installation)
    browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])
    english = browser.new_context(base_url=demo.url, viewport=SCREEN, locale="en-GB")
    tab = english.new_page()
    demo.sign_in(tab)
    tour(tab)
    signed_in = english.storage_state()
    tab = browser.new_page(base_url=demo.url, viewport=SCREEN, locale="es-MX", storage_state=signed_in)
    tab.goto("/?range=7d")
    shoot(tab, "overview-es")
