"""The signature doctor's verdict, and what a search says of the rows that it does not list."""

from playwright.sync_api import expect

from tests.support.browsing import check_accessible


def test_no_old_verdict_stays_beside_an_error(open_tab, console_errors):
    tab = open_tab("viewer")
    tab.goto("/doctor")
    tab.get_by_label("Signing secret").fill("topsecret")
    tab.get_by_label("Headers", exact=True).fill("Host: example.com")
    check, verdict = tab.get_by_role("button", name="Check the signature"), tab.locator("#verdict")

    def check_file(size):
        tab.get_by_label("Or a file").set_input_files(
            {"name": "a", "mimeType": "text/plain", "buffer": b"1" * size}
        )
        check.click()

    check_file(1)
    expect(verdict).to_contain_text("must refuse")
    check_file(1_000_001)
    expect(verdict).to_have_text("The body is over the limit of 1 MB.")
    check_file(1)
    expect(verdict).to_contain_text("must refuse")

    tab.locator("main [name=csrf_token]").evaluate("(field) => { field.value = 'expired'; }")
    check.click()
    expect(tab.locator("#toasts")).to_contain_text("expired")
    expect(verdict).to_be_empty()
    console_errors.clear()


def test_a_hidden_delivery_opens_from_its_note(mirror, open_tab, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    tab = open_tab("viewer")
    tab.goto("/deliveries?status=delivered")

    tab.get_by_role("searchbox").fill(f"Delivery id: {dead.id}")
    tab.keyboard.press("Enter")

    expect(tab.locator("#hidden-ids")).to_contain_text("The other filters hide it.")
    check_accessible(tab)
    tab.locator("#hidden-ids").get_by_role("link", name=dead.id).click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Dead letter")
