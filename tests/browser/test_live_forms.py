"""In a live region, what a form shows and what it says its reader saw change together or not at all."""

import json

from playwright.sync_api import expect

from dashboard.operations.rotation import rotating, secrets
from tests.support.browsing import refresh, stop_clock
from tests.support.mirror import ACTOR


def seen_by(form):
    return json.loads(form.locator("[name=seen]").input_value())


def test_a_form_stays_as_it_is_until_its_save_has_ended(open_tab, mirror, shop):
    mirror.sync()
    cutover = rotating.begin(mirror.endpoint(shop), ACTOR)
    page = open_tab("operator")
    page.goto(f"/rotations/{cutover.id}")
    form, saves = page.locator("#prepare"), []
    page.route("**/prepare", lambda route: saves.append(route))
    box, leaked = form.get_by_label("A deploy is ready"), form.get_by_label("Leaked.")
    box.check()
    rotating.prepare(cutover, leaked=True, checks=[])

    refresh(page)
    assert (box.is_checked(), leaked.is_checked(), seen_by(form)["leaked"]) == (True, False, False)

    saves[0].continue_()
    expect(leaked).to_be_checked()
    assert (box.is_checked(), seen_by(form)["leaked"]) == (True, True)


def test_a_tick_that_was_about_an_earlier_secret_goes_and_the_form_is_current(open_tab, mirror, shop):
    mirror.sync()
    cutover = mirror.rotate(shop)
    store(cutover)
    page = open_tab("operator")
    stop_clock(page)
    page.goto(f"/rotations/{cutover.id}")
    gone = page.get_by_label("The old secret is gone")
    gone.check()
    rotating.rotate_now(cutover, ACTOR)
    store(cutover)

    refresh(page)

    expect(gone).not_to_be_checked()
    gone.check()
    page.get_by_role("button", name="Close without evidence").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Closed without evidence")


def store(cutover):
    secrets.reveal(cutover, ACTOR)
    secrets.confirm_stored(cutover, ACTOR)
