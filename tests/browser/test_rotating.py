"""Two people on one rotation, and the question before a registration."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import check_accessible, refresh
from tests.support.holding import reply_held

STORE, DEPLOY = "I can write to the secret store", "A deploy is ready"


@pytest.fixture
def ana(mirror, shop, open_tab):
    mirror.sync()
    tab = open_tab("operator", "ana@example.com")
    tab.goto(f"/endpoints/{shop.id}")
    tab.get_by_role("button", name="Rotate secret").click()
    tab.wait_for_url("**/rotations/*")
    return tab


@pytest.fixture
def ben(ana, open_tab):
    tab = open_tab("operator", "ben@example.com")
    tab.goto(ana.url)
    return tab


def choose(tab, label):
    with tab.expect_response("**/prepare"):
        tab.get_by_label(label).click()


def test_leaked_holds_on_both_screens_and_the_first_person_hears_of_a_second_rotation(shop, ana, ben):
    choose(ana, "Leaked.")
    choose(ben, STORE)
    choose(ana, DEPLOY)
    for tab in (ana, ben):
        refresh(tab)
        for label in ("Leaked.", STORE, DEPLOY):
            expect(tab.get_by_label(label)).to_be_checked()

    asked = []
    ben.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    ben.get_by_role("button", name="Not now").click()
    assert "ana@example.com began this checklist" in asked[0]

    ana.get_by_role("button", name="Rotate now").click()
    expect(ana.locator(".handout")).to_be_visible()
    expect(ben.locator("#step-prepare")).to_contain_text("The secret had leaked")
    ben.get_by_text("Is the secret lost").click()
    ben.once("dialog", lambda dialog: dialog.accept())
    ben.get_by_role("button", name="Rotate again").click()

    expect(ana.get_by_role("main")).to_contain_text("Your secret no longer works")
    expect(ana.locator(".handout")).to_have_count(0)
    check_accessible(ana)
    expect(ben.locator(".handout code")).to_have_text(shop.secret)
    ben.get_by_role("button", name="I have stored it").click()
    ben.get_by_label("The old secret is gone").check()
    ben.get_by_role("button", name="Close without evidence").click()
    expect(ana.locator("#record")).to_contain_text("This secret was replaced")
    check_accessible(ana)


def test_a_page_opened_during_the_call_offers_to_wipe_the_secret_only_beside_it(
    app, sim, mirror, shop, open_tab
):
    mirror.sync()
    tab = open_tab("operator")
    with reply_held(app, sim, "rotate-secret", lambda: mirror.rotate(shop)):
        tab.goto("/rotations/1")
        expect(tab.locator("#step-call")).to_contain_text("Waiting for the reply")
    stored = tab.get_by_role("button", name="I have stored it")

    expect(tab.get_by_role("link", name="Show the secret")).to_be_visible()
    expect(stored).to_have_count(0)
    tab.get_by_role("link", name="Show the secret").click()
    expect(tab.locator(".handout code")).to_have_text(shop.secret)
    refresh(tab)
    stored.click()
    expect(tab.locator("#step-secret")).to_contain_text("Hookwatch’s copy is deleted")


def test_a_url_is_shown_back_before_it_is_registered(ish, open_tab):
    tab = open_tab("operator")
    tab.goto("/endpoints/new")
    tab.get_by_label("URL").fill("https://New.example.com/webhooks/payments/ishtaran?token=0123456789abcdef")
    tab.get_by_role("button", name="Continue").click()

    expect(tab.locator("#confirm")).to_contain_text("https://new.example.com/webhooks")
    check_accessible(tab)
    assert ish.endpoints() == []
    tab.get_by_role("button", name="Register on Ishtaran").click()
    expect(tab.locator(".handout")).to_be_visible()
    assert len(ish.endpoints()) == 1


def test_a_secret_is_masked_until_it_is_asked_for_and_can_be_copied_meanwhile(rotation, shop, open_tab):
    tab = open_tab("operator")
    tab.goto(f"/rotations/{rotation.id}")
    secret = tab.get_by_text(shop.secret)

    expect(secret).to_be_hidden()
    tab.get_by_role("button", name="Copy", exact=True).click()
    assert tab.evaluate("() => navigator.clipboard.readText()") == shop.secret
    check_accessible(tab)
    tab.get_by_role("button", name="Show", exact=True).click()
    refresh(tab)
    expect(secret).to_be_visible()
    tab.get_by_role("button", name="Hide", exact=True).click()
    expect(secret).to_be_hidden()
