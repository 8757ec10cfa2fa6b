"""Every form, after a reload, after Back, from an old tab and from a colleague's old tab: it acts once."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.accounts import links
from dashboard.accounts.models import Role
from dashboard.audit.models import Entry
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.access import AuthMethod
from tests.browser.forms import CHANGES_NOTHING, FORMS, NEW_PASSWORD, SIGNED_OUT
from tests.browser.scenes import Scenes
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR
from tests.support.visitor import PASSWORD

# A tab in the background does not refresh, which is how it gets old.
IN_THE_BACKGROUND = "Object.defineProperty(document, 'hidden', { get: () => true })"


@pytest.fixture
def connection_settings(sim, connection_settings):
    return connection_settings | {"capture_url": sim.url}


@pytest.fixture
def console_errors(console_errors):
    """An old tab's action is refused, and the browser logs that."""
    yield console_errors
    console_errors[:] = [each for each in console_errors if not re.search(r"(status of|Code) 40[49]", each)]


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
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.goto(page)
    for selector, text in form.steps.items():
        field = tab.locator(selector)
        if text is None:
            field.click()
        elif field.evaluate("(element) => element.tagName") == "SELECT":
            field.select_option(text)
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


def posts_of(tab):
    sent = []
    tab.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    return sent


@pytest.mark.parametrize("form", FORMS, ids=lambda form: f"{form.view}-{form.scene}")
def test_a_form_acts_once(app, scenes, open_tab, form):
    page = getattr(scenes, form.scene)()
    tab = open_tab("admin", ACTOR)
    old_tabs = [
        tab.context.new_page(),
        *([] if form.one_person else [open_tab("admin", "colleague@example.com")]),
    ]
    for each in old_tabs:
        each.add_init_script(IN_THE_BACKGROUND)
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
    done, sent_again = effects(scenes), posts_of(tab)
    tab.reload()
    tab.go_back()
    tab.reload()
    assert (sent_again, effects(scenes)) == ([], done)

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
def test_a_form_for_the_signed_out_acts_once(mirror, viewer, address, new_context, view):
    if view == "auth.login":
        page, fields = "/login", {"Email": "viewer@example.com", "Password": PASSWORD}
    else:
        page = f"/welcome/{links.invite('new@example.com', Role.VIEWER, 'test')}"
        fields = {"New password": NEW_PASSWORD, "Type it again": NEW_PASSWORD}
    context = new_context(base_url=address)
    tab, old_tab = context.new_page(), context.new_page()
    for each in (old_tab, tab):
        each.goto(page)
        for label, text in fields.items():
            each.get_by_label(label).fill(text)

    with tab.expect_navigation(url="/"):
        tab.keyboard.press("Enter")
    done, sent_again = len(mirror.all(Entry)), posts_of(tab)
    tab.reload()
    tab.go_back()
    with old_tab.expect_navigation():
        old_tab.keyboard.press("Enter")

    assert (sent_again, len(mirror.all(Entry))) == ([], done)
    expect(old_tab.get_by_role("button", name="Sign out")).to_be_visible()
