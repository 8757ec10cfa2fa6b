"""Every form, after a reload, after Back, from an old tab and from a colleague's old tab: it acts once."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from werkzeug.wrappers import Response

from dashboard.accounts import links
from dashboard.accounts.models import Role
from dashboard.audit.models import Entry
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.access import AuthMethod
from dashboard.entrypoints.web.protection import HEADERS
from tests.browser.forms import CHANGES_NOTHING, FORMS, NEW_PASSWORD, SIGNED_OUT
from tests.browser.scenes import Scenes
from tests.support.authenticator import Authenticator
from tests.support.browsing import serving, sign_in, watched_page
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR
from tests.support.visitor import PASSWORD, Visitor

# A tab in the background does not refresh, which is how it gets old.
IN_THE_BACKGROUND = "Object.defineProperty(document, 'hidden', { get: () => true })"
# The fields that differ from what the server drew.
# A textarea is meant to get its pasted text back, and a script fills in each `data-moment`.
RESTORED = """async () => {
    await new Promise(setTimeout);  // Chromium fills them in just after the page has loaded.
    const drawnChoice = ({ options }) => Math.max(0, [...options].findIndex((each) => each.defaultSelected));
    const differs = (field) => {
        if (field.options) return field.selectedIndex !== drawnChoice(field);
        if (["checkbox", "radio"].includes(field.type)) return field.checked !== field.defaultChecked;
        return field.value !== field.defaultValue;
    };
    const fields = [...document.querySelectorAll("input:not([data-moment]), select")];
    return fields.filter(differs).map((field) => field.outerHTML);
}"""
BLANK = "/blank"


class Browsers:
    """Two browsers that serve every test in turn, at one address, so they start and fetch the static files once."""

    def __init__(self):
        self.app, self.errors = None, []

    def __call__(self, environ, start_response):
        blank = self.app is None or environ["PATH_INFO"] == BLANK
        return (Response("", headers=HEADERS) if blank else self.app)(environ, start_response)

    def open(self, address, own, colleagues):
        self.address = address
        self.tab = watched_page(own, self.errors)
        self.old_tab = own.new_page()
        self.colleagues_tab = watched_page(colleagues, self.errors)
        for each in (self.old_tab, self.colleagues_tab):
            each.add_init_script(IN_THE_BACKGROUND)
        for each in (self.tab, self.old_tab, self.colleagues_tab):
            each.on("dialog", lambda dialog: dialog.accept())
        self.tab.goto(BLANK)

    def sign_in(self, tab, email):
        sign_in(tab.context, self.app, self.address, "admin", email)

    def leave_app(self):
        """The old tabs ask for nothing by themselves, so they can stay where they are."""
        self.tab.goto(BLANK)
        self.app = None
        for each in (self.tab, self.colleagues_tab):
            each.context.clear_cookies()


@pytest.fixture(scope="module")
def shared_browsers(browser, browser_context_args):
    browsers = Browsers()
    with (
        serving(browsers) as address,
        browser.new_context(**browser_context_args, base_url=address) as own,
        browser.new_context(**browser_context_args, base_url=address) as colleagues,
    ):
        browsers.open(address, own, colleagues)
        yield browsers


@pytest.fixture
def browsers(shared_browsers, app):
    shared_browsers.app = app
    shared_browsers.errors.clear()
    yield shared_browsers
    shared_browsers.leave_app()
    # An old tab's action is refused, and the browser logs that.
    assert [each for each in shared_browsers.errors if not re.search(r"(status of|Code) 40[49]", each)] == []


@pytest.fixture
def connection_settings(sim, connection_settings):
    sign_on = {"oidc_issuer": sim.url, "oidc_client_id": "never called"}
    return connection_settings | sign_on | {"capture_url": sim.url, "replay_hosts": "127.0.0.1"}


@pytest.fixture
def scenes(sim, mirror, shop):
    mirror.sync()
    with Listener() as listener:
        yield Scenes(sim, mirror, shop, listener)


def effects(scenes):
    """What has been done, here and at the provider."""
    entries = [each.action for each in scenes.mirror.all(Entry) if each.action != "secret.view"]
    return entries, [
        call.path for call in scenes.sim.calls if call.method == "POST" and "/auth/" not in call.path
    ]


def prepare(tab, form, scenes, page):
    tab.goto(page)
    for selector, text in form.steps.items():
        field = tab.locator(selector)
        if text is None:
            field.click()
        elif field.evaluate("(element) => element.tagName") == "SELECT":
            field.select_option(scenes.fill_in(text))
        else:
            field.fill(scenes.fill_in(text))


def send(tab, form):
    """Returns the reply to its POST, once the page has shown the result."""
    by_label = tab.get_by_role("button", name=form.button, exact=True).first
    button = tab.locator(form.button) if form.button.startswith("#") or ">>" in form.button else by_label
    with tab.expect_response(lambda response: response.request.method == "POST") as posted:
        button.click()
    if posted.value.request.is_navigation_request():
        assert posted.value.status == 303
        expect(tab.locator(".working")).to_have_count(0)
        tab.wait_for_load_state()
    return posted.value


@contextmanager
def no_post_from(tab):
    methods = []

    def note(request):
        methods.append(request.method)

    tab.on("request", note)
    try:
        yield
    finally:
        tab.remove_listener("request", note)
    assert "POST" not in methods


@pytest.mark.scale
@pytest.mark.parametrize("form", FORMS, ids=lambda form: f"{form.view}-{form.scene}")
def test_a_form_acts_once(app, scenes, browsers, form):
    page = getattr(scenes, form.scene)()
    tab, old_tabs = browsers.tab, [browsers.old_tab]
    browsers.sign_in(tab, ACTOR)
    if not form.one_person:
        browsers.sign_in(browsers.colleagues_tab, "colleague@example.com")
        old_tabs.append(browsers.colleagues_tab)
    form.once_signed_in(scenes)
    for each in (*old_tabs, tab):
        prepare(each, form, scenes, page)
    audited, _ = effects(scenes)

    reply = send(tab, form)
    path = reply.url.split("/", 3)[3].partition("?")[0]
    assert app.url_map.bind("").match(f"/{path}", "POST")[0] == form.view
    assert reply.status in (204, 303)
    expect(tab.locator("main [role=alert]:visible")).to_have_count(0)
    if form.view == "dead_letters.redeliver":
        scenes.mirror.run_jobs()
    assert form.audited is None or form.audited in effects(scenes)[0][len(audited) :]

    form.meanwhile(scenes)
    done = effects(scenes)
    with no_post_from(tab):
        tab.reload()
        tab.go_back()
        if tab.url.endswith(BLANK):  # The form acted in place, so it is Forward that returns to its page.
            tab.go_forward()
        assert tab.evaluate(RESTORED) == []
        tab.reload()
    assert effects(scenes) == done

    for each in old_tabs:
        assert send(each, form).status < 500
        if form.view == "dead_letters.redeliver":
            scenes.mirror.run_jobs()
        assert effects(scenes)[1] == done[1]
        assert form.repeatable or effects(scenes)[0] == done[0]


def test_the_table_has_every_form(app):
    views = {rule.endpoint for rule in app.url_map.iter_rules() if "POST" in rule.methods}
    with app.app_context():
        rules = {view: access.rule_of(view) for view in views}
    for_people = {view for view, rule in rules.items() if rule and AuthMethod.SESSION in rule.auth}

    assert {form.view for form in FORMS} == for_people - set(CHANGES_NOTHING)
    assert views & access.PUBLIC == {*SIGNED_OUT, "hooks.receive"}


@pytest.mark.parametrize("view", SIGNED_OUT)
def test_a_form_for_the_signed_out_acts_once(mirror, viewer, browsers, view):
    if view == "auth.login":
        page, fields = "/login", {"Email": "viewer@example.com", "Password": PASSWORD}
    elif view == "second_factor.at_sign_in":
        page, fields = "/login/second-factor", {"Code": Authenticator.set_up(viewer).code(1)}
        (visitor := Visitor(viewer.app)).sign_in("viewer@example.com")
        pending = {"name": "hookwatch", "value": visitor.client.get_cookie("hookwatch").value}
        browsers.tab.context.add_cookies([pending | {"url": browsers.address}])
    else:
        page = f"/welcome/{links.invite('new@example.com', Role.VIEWER, 'test')}"
        fields = {"New password": NEW_PASSWORD, "Type it again": NEW_PASSWORD}
    tab, old_tab = browsers.tab, browsers.old_tab
    for each in (old_tab, tab):
        each.goto(page)
        for label, text in fields.items():
            each.get_by_label(label).fill(text)

    with tab.expect_navigation(url="/"):
        tab.keyboard.press("Enter")
    done = len(mirror.all(Entry))
    with no_post_from(tab):
        tab.reload()
        tab.go_back()
        assert tab.evaluate(RESTORED) == []
    with old_tab.expect_navigation():
        old_tab.keyboard.press("Enter")

    assert len(mirror.all(Entry)) == done
    expect(old_tab.get_by_role("button", name="Sign out")).to_be_visible()
