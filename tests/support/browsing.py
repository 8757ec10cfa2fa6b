"""The demo, and the steps that several browser tests share."""

import shutil
import threading
import time
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.support.visitor import Visitor

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
"""None leaves it to Playwright's own."""
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# The rows of a list are all alike, so a few stand for the rest.
_VIOLATIONS = """async (runOnly) => {
    const scope = { exclude: ["tbody tr:nth-child(n+5)"] };
    const { violations } = await axe.run(scope, { runOnly, resultTypes: ["violations"] });
    return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}"""
_NEXT_KEY = """(target) => {
    if (target === document.activeElement) return target.type === "checkbox" ? "Space" : "Enter";
    const position = document.activeElement.compareDocumentPosition(target);
    return position & Node.DOCUMENT_POSITION_FOLLOWING ? "Tab" : "Shift+Tab";
}"""


class Demo:
    def __init__(self, installation, *options):
        self.process = installation.start("demo", "--port", "0", *options)
        self.url = self.process.url
        self.email = self.process.printed(r"Email: +(\S+)")
        self.password = self.process.printed(r"Password: (\S+)")

    def sign_in(self, page):
        if "/login" not in page.url:
            page.goto("/login")
        page.get_by_label("Email").fill(self.email)
        page.get_by_label("Password").fill(self.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("link", name=self.email, include_hidden=True)).to_be_attached()
        page.wait_for_load_state()  # Firefox reports a navigation that begins sooner as interrupted.


@contextmanager
def serving(wsgi_app):
    """Serves an app from this process, and gives its address."""
    server = make_server("127.0.0.1", 0, wsgi_app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


def sign_in(context, app, address, role, email):
    """Adds a user, and gives their session to a browser."""
    cookie = Visitor.signed_in(app, role, email).client.get_cookie(app.config["SESSION_COOKIE_NAME"])
    context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": address}])


def watched_page(context, errors):
    """A new page. The console errors of all the context's pages go to `errors`."""
    context.set_default_timeout(45_000)
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda error: errors.append(str(error.error)))
    return context.new_page()


def steer(page, host, button, secret=None):
    """Presses a button of the demo panel, in another tab, for the receiver at `host` if one is given."""
    panel = page.context.new_page()
    panel.goto("/demo")
    within = panel.get_by_role("listitem").filter(has_text=host) if host else panel
    if secret:
        within.get_by_placeholder("New secret").fill(secret)
    within.get_by_role("button", name=button).click()
    expect(panel.locator("main > .notice.good")).to_be_visible()
    panel.close()


def secret_of(page, host):
    """Copies a receiver's secret from the demo panel, in another tab."""
    panel = page.context.new_page()
    panel.goto("/demo")
    panel.get_by_role("listitem").filter(has_text=host).get_by_role("button", name="Copy its secret").click()
    expect(panel.locator("#toasts")).to_contain_text("Copied.")
    secret = panel.evaluate("() => navigator.clipboard.readText()")
    panel.close()
    return secret


def refresh(page, region="live"):
    """Refreshes the page now, and waits until that shows in a region."""
    page.evaluate(
        """(region) => new Promise((done) => {
            document.addEventListener("live:shown", (event) => event.detail.id === region && done());
            document.dispatchEvent(new Event("live:refresh"));
        })""",
        region,
    )


def stop_clock(page):
    """From here on, nothing is due and nobody is idle until `let_pass` says so."""
    page.clock.set_fixed_time(time.time())


def let_pass(page, seconds):
    page.clock.set_fixed_time(page.evaluate("() => Date.now() / 1000") + seconds)


def press(page, target):
    """Reaches the target with Tab alone, and works it from the keyboard."""
    expect(target).to_be_visible()
    element = target.element_handle()
    for _ in range(150):
        page.keyboard.press(key := element.evaluate(_NEXT_KEY))
        if "Tab" not in key:
            return
    raise AssertionError(f"Tab never reaches {target}")


def check_accessible(page):
    """WCAG 2.2 AA in the light theme, its colours in the dark one, and no sideways scroll on a phone."""
    page.wait_for_load_state()
    page.evaluate(Axe().axe_script)
    found = page.evaluate(_VIOLATIONS, {"type": "tag", "values": WCAG})
    page.emulate_media(color_scheme="dark")
    found += page.evaluate(_VIOLATIONS, ["color-contrast", "link-in-text-block"])
    page.emulate_media(color_scheme="light")
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 740})
    width = page.evaluate("() => document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    assert (found, width) == ([], 360), f"{page.url} is {width} px wide on a phone, with {found}"
