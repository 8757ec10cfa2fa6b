"""A browser against the demo or the app. Any console error, which a CSP violation is, fails the test."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browsing import CHROMIUM, Demo, serving, sign_in, watched_page
from tests.support.processes import Installation

expect.set_options(timeout=45_000)

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# Playwright's profile already turns off updates, telemetry and safe browsing.
QUIET_FIREFOX = {
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # Whatever is left can reach nothing by name, except localhost.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args, browser_name):
    if browser_name != "firefox":
        return {**browser_type_launch_args, "executable_path": CHROMIUM, "args": QUIET_CHROMIUM}
    return {
        **browser_type_launch_args,
        # The Firefox that people install, driven by WebDriver BiDi, and not Playwright's patched one.
        "channel": "moz-firefox",
        "executable_path": shutil.which("firefox-esr") or shutil.which("firefox"),
        "firefox_user_prefs": {
            **QUIET_FIREFOX,
            "dom.events.testing.asyncClipboard": True,
            "ui.useOverlayScrollbars": 1,  # They take no width, as on a phone.
        },
    }


@pytest.fixture(scope="session")
def browser_context_args(browser_context_args, browser_name):
    return {
        **browser_context_args,
        "viewport": {"width": 1360, "height": 900},
        "locale": "en-GB",
        "timezone_id": "America/Sao_Paulo",
        # Firefox has no such permissions. A preference lets its tests read the clipboard.
        "permissions": [] if browser_name == "firefox" else ["clipboard-read", "clipboard-write"],
    }


@pytest.fixture(scope="package")
def shared_demo(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("demo")) as installation:
        yield Demo(installation)


@pytest.fixture
def own_demo(tmp_path):
    """With no traffic: an event that came by chance between a preview and its job would stay unresolved."""
    with Installation(tmp_path) as installation:
        yield Demo(installation, "--no-traffic")


@pytest.fixture
def demo(request):
    """The shared one, unless the test asks for `own_demo`, as it must if it changes what others rely on."""
    return request.getfixturevalue("own_demo" if "own_demo" in request.fixturenames else "shared_demo")


@pytest.fixture
def console_errors():
    """A test that provokes an error takes it out of this list."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def tab(demo, new_context, console_errors):
    """A page that is signed in to the demo as its admin. Its URLs may be relative."""
    context = new_context(base_url=demo.url)
    page = watched_page(context, console_errors)
    demo.sign_in(page)
    yield page
    context.close()


@pytest.fixture
def address(app):
    """The app in this process, which starts far sooner than a demo. It has no worker: `mirror` drives it."""
    with serving(app) as url:
        yield url


@pytest.fixture
def open_tab(app, address, new_context, console_errors):
    """Opens a browser for a new user of the app at `address`. `phone` gives it a small touch screen."""
    contexts = []

    def open_as(role="admin", email=None, phone=False):
        contexts.append(context := new_context(base_url=address, is_mobile=phone, has_touch=phone))
        sign_in(context, app, address, role, email)
        page = watched_page(context, console_errors)
        if phone:
            page.set_viewport_size({"width": 390, "height": 800})
        return page

    yield open_as
    for context in contexts:
        context.close()


@pytest.fixture
def dead(mirror, ish, shop):
    """Five dead letters, as the simulator has them."""
    added = [ish.add_delivery(shop) for _ in range(5)]
    mirror.sync()
    return added
