import pytest
from playwright.sync_api import expect

from tests.support.authenticator import Authenticator
from tests.support.browsing import check_accessible, serving, watched_page
from tests.support.visitor import PASSWORD


@pytest.mark.xdist_group("identity-provider")
def test_single_sign_on_crosses_to_another_site_and_back_under_a_path(
    app, start_app, settings, identity_provider, new_context, console_errors
):
    """The provider is at 127.0.0.1 and Hookwatch at localhost, so the way back is a cross-site request."""
    identity_provider.describe("bea", email="bea@example.com", groups=["on-call"])
    context = new_context()
    # The provider's own page asks a CDN for its styles.
    context.route(lambda url: url.startswith("https:"), lambda route: route.fulfill(content_type="text/css"))
    page = watched_page(context, errors := [])

    with serving(lambda *request: mounted(*request)) as address:
        site = address.replace("127.0.0.1", "localhost") + "/ops"
        mounted = start_app(settings.model_copy(update=identity_provider.settings | {"public_url": site}))
        page.goto(f"{site}/deliveries?status=retrying")
        check_accessible(page)
        page.get_by_role("link", name="Use single sign-on").click()
        page.get_by_placeholder("sub").fill("bea")
        errors_at_the_provider = len(errors)
        page.get_by_role("button", name="Authorize").click()
        expect(page.get_by_role("link", name="bea@example.com")).to_be_visible()
        assert page.url == f"{site}/deliveries?status=retrying"
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        context.close()

    console_errors += errors[errors_at_the_provider:] + [each for each in errors if "Security Policy" in each]


def test_a_second_factor_is_set_up_and_then_asked_for(open_tab):
    page = open_tab("admin")
    page.goto("/account")
    page.get_by_role("link", name="Set up a second factor").click()
    page.get_by_text("Show the QR code").click()
    assert page.locator(".qr-code svg").bounding_box()["width"] == 200
    check_accessible(page)
    phone = Authenticator(page.locator(".handout code").text_content())
    page.get_by_label("Code", exact=True).fill(phone.code())
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_text("Save these recovery codes")).to_be_visible()
    check_accessible(page)

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Code").fill(phone.code(1))
    check_accessible(page)
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("link", name="admin@example.com")).to_be_visible()
