"""Deciding on dead letters that the provider's list cannot vouch for."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import check_accessible, refresh
from tests.support.dead_letters import sent


@pytest.fixture
def job(mirror, ish, shop):
    for _ in range(3):
        ish.add_delivery(shop)
    mirror.sync()
    ish.cap_list(0)
    job = mirror.start_job()
    mirror.run_jobs()
    return job


def test_one_is_sent_from_its_row_and_the_rest_from_the_job(open_tab, mirror, sim, job):
    page = open_tab("operator")
    page.goto("/dead-letters")
    page.get_by_role("link", name="Decide…").first.click()
    page.get_by_label("I accept").check()
    page.get_by_role("button", name="Send it anyway").click()
    expect(page.locator("#chain h2")).to_contain_text("Redelivering")
    mirror.run_jobs()
    assert len(sent(sim)) == 1

    page.goto(f"/jobs/{job.id}")
    check_accessible(page)
    page.get_by_label("I accept").check()
    refresh(page)
    page.get_by_role("button", name="Send 2 dead letters anyway").click()
    expect(page.locator("#overridden")).to_be_visible()
    mirror.run_jobs()
    assert len(set(sent(sim))) == len(sent(sim)) == 3

    page.goto("/jobs")
    check_accessible(page)
