"""The dialog that dismisses one dead letter."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import check_accessible, refresh

REASON = "Why are you dismissing it?"


@pytest.fixture
def queue(open_tab, dead):
    page = open_tab("operator")
    page.goto("/dead-letters")
    return page


def open_dialog(page, delivery):
    page.locator("tbody tr", has_text=delivery.id).get_by_role("button", name="Dismiss").click()
    return page.get_by_role("dialog")


def test_it_is_empty_for_each_row_and_names_it(queue, dead):
    dialog = open_dialog(queue, dead[0])
    dialog.get_by_label(REASON).fill("Meant for the first")
    dialog.get_by_role("button", name="Keep it").click()

    open_dialog(queue, dead[1])

    expect(dialog).to_contain_text(dead[1].id)
    expect(dialog.get_by_label(REASON)).to_have_value("")


def test_it_is_refused_inside_itself_if_the_row_has_changed(queue, dead, mirror, ish, console_errors):
    dialog = open_dialog(queue, dead[0])
    dialog.get_by_label(REASON).fill("Settled by hand")
    ish.add_delivery(ish.endpoints()[0], redelivered_from=dead[0])
    mirror.sync()
    refresh(queue)

    queue.keyboard.press("Enter")

    expect(dialog.get_by_role("alert")).to_contain_text("has changed")
    expect(dialog.get_by_label(REASON)).to_have_value("Settled by hand")
    assert mirror.chain(dead[0]).state == "open"
    check_accessible(queue)

    queue.keyboard.press("Escape")
    open_dialog(queue, dead[0])
    expect(dialog.get_by_role("alert")).to_have_count(0)
    dialog.get_by_label(REASON).fill("It failed again")
    queue.keyboard.press("Enter")
    expect(dialog).to_have_count(0)
    assert mirror.chain(dead[0]).state == "dismissed"
    console_errors[:] = [each for each in console_errors if "409" not in each]
