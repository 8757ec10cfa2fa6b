"""The signature doctor."""

import time

from playwright.sync_api import expect

from dashboard.simulator.signing import sign_ari

SECRET = "whsec_0123456789abcdef"
BODY = '{\n  "amount": 1.100000000000000001\n}'


def test_it_names_each_mistake_until_the_request_is_valid(tab):
    message = sign_ari(SECRET, int(time.time()), BODY.encode(), "a")
    tab.goto("/endpoints")
    tab.get_by_role("link", name="Signature doctor").click()
    tab.get_by_label("Signing secret").fill(SECRET.removeprefix("whsec_"))
    tab.get_by_label("Headers", exact=True).fill("\n".join(map(": ".join, message.headers.items())))
    tab.get_by_label("Body", exact=True).fill(BODY + "\n")
    check, verdict = tab.get_by_role("button", name="Check the signature"), tab.locator("#verdict")

    check.click()
    expect(verdict).to_contain_text("The secret is missing its whsec_ prefix.")
    expect(verdict).to_contain_text("The body has a trailing newline")

    tab.get_by_label("Signing secret").fill(SECRET)
    tab.get_by_label("Or a file").set_input_files(
        {"name": "a.json", "mimeType": "text/plain", "buffer": message.body}
    )
    check.click()
    expect(verdict).to_have_text("Valid. A receiver for ARi should accept this request.")
    assert SECRET not in tab.url + tab.evaluate(
        "() => JSON.stringify([localStorage, sessionStorage, document.cookie])"
    )
