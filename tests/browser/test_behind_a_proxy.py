import pytest
from playwright.sync_api import expect

from dashboard.accounts import actions
from dashboard.accounts.models import Role
from tests.support.browsing import refresh
from tests.support.proxies import Proxy
from tests.support.visitor import PASSWORD


@pytest.mark.real_clock
def test_the_pages_live_under_a_path_that_nginx_strips(
    installation, tmp_path, new_context, mirror, ish, shop
):
    ish.add_delivery(shop)
    mirror.sync()
    actions.add_user("ana@example.com", Role.OPERATOR, PASSWORD, "test")
    proxy, failures = Proxy(tmp_path / "proxy"), []
    server = installation.start("serve", "--port=0", "--no-worker", HOOKWATCH_PUBLIC_URL=f"{proxy.site}/ops")
    upstream = server.printed(r"Listening on (\S+)")
    page = new_context(ignore_https_errors=True).new_page()
    page.on("response", lambda response: response.status >= 400 and failures.append(response.url))

    with proxy.nginx(f"location /ops/ {{ proxy_pass {upstream}/; }}"):
        page.goto(f"{proxy.site}/ops/dead-letters")
        page.get_by_label("Email").fill("ana@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Redeliver", exact=True).click()
        expect(page.locator("#live tbody")).to_contain_text("Redelivering")
        refresh(page)
        page.close()

    assert failures == []
