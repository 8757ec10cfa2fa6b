"""Under a made-up translation into another alphabet, a word still in Latin letters is data, or is not marked."""

import json
import re

import pytest

from dashboard.accounts import actions, links
from dashboard.accounts.models import Role
from dashboard.monitoring.alerts import evaluation
from tests.browser.forms import FORMS, with_second_factor
from tests.browser.scenes import Scenes
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR
from tests.support.translation import PseudoTranslations, is_translated, translate
from tests.support.visitor import PASSWORD, Visitor

pytestmark = pytest.mark.engines("sqlite")

READ_ALOUD = ("title", "aria-label", "placeholder", "alt", "data-label", "data-confirm")
SHOWN_AS_IT_IS = "script, svg, code, pre, kbd, textarea, time[data-style], [translate=no], body [lang]"
IDENTIFIER = r"/\S+|\S*(?:\d|\w[._@/:]+[\w*])\S*"
"""Such as an id, a host, a path, an email or an event type."""
NAMES = ("Hookwatch", "Ishtaran", "ARi", "UTC", "USDT", "CSV", "JSON")
SERVICES = ("Jira", "Opsgenie", "PagerDuty", "Slack", "Splunk On-Call", "Teams", "Telegram")
TYPED = ("Booked by hand", "On call", "deploy", "test")
FROM_THE_PROVIDER = (
    r"Response status code does not .*|(?:HTTP )?\d{3} (?:Service Unavailable|Not Found|Gateway Timeout)"
)
WORDS = rf"\b(?:{'|'.join(NAMES + SERVICES + TYPED)})\b"
DATA = re.compile("|".join([FROM_THE_PROVIDER, IDENTIFIER, WORDS]))
NO_WORDS_OF_OURS = {
    *("static", "manual.image", "probes.healthz", "probes.readyz", "metrics.scrape", "events.body"),
    *("search.go", "sso.start", "sso.callback"),
}
FOR_STRANGERS = {"auth.login", "auth.welcome", "second_factor.at_sign_in"}
ALWAYS_DRAWN = ("/", "/endpoints", "/alerts", "/jobs", "/audit")


@pytest.fixture
def connection_settings(sim, connection_settings):
    return connection_settings | {"capture_url": sim.url, "replay_hosts": "127.0.0.1"}


@pytest.fixture
def scenes(sim, mirror, shop):
    mirror.sync()
    with Listener() as listener:
        yield Scenes(sim, mirror, shop, listener)


@pytest.fixture
def reader(app):
    return Visitor.signed_in(app, "admin", ACTOR)


def unmarked(page):
    """The page's texts that have Latin letters, less its data."""
    if page.soup.select("article[lang]"):  # The manual is not translated, and gives the page its title.
        page.soup.title.extract()
    for element in page.soup.select(SHOWN_AS_IT_IS):
        element.extract()
    texts = [*page.soup.stripped_strings]
    texts += [element[name] for name in READ_ALOUD for element in page.soup.select(f"[{name}]")]
    return {" ".join(text.split()) for text in texts if re.search("[A-Za-z]", DATA.sub("", text))}


def assert_all_marked(pages):
    found = {text: page.url for page in pages for text in unmarked(page)}
    if found:
        pytest.fail("\n".join(f"{url}: {text}" for text, url in sorted(found.items())))


def crawl(app, reader, starts, each_view=2):
    """A few pages of every view that links lead to, by the view's name."""
    routes, drawn, queue = app.url_map.bind(""), {}, list(starts)
    for url in queue:
        view, _ = routes.match(url.partition("?")[0])
        if view not in NO_WORDS_OF_OURS and len(drawn.setdefault(view, [])) < each_view:
            drawn[view].append(page := reader.get(url))
            targets = (link["href"].partition("#")[0] for link in page.soup.select("a[href^='/']"))
            queue += [link for link in dict.fromkeys(targets) if link not in queue]
    return drawn


def views_with_a_page(app):
    rules = (rule for rule in app.url_map.iter_rules() if "GET" in rule.methods)
    return {rule.endpoint for rule in rules if not re.search(r"^/api/|\.csv$", rule.rule)} - NO_WORDS_OF_OURS


@pytest.mark.parametrize("scene", sorted({form.scene for form in FORMS}))
def test_the_page_of_every_form_is_marked(app, scenes, reader, monkeypatch, scene):
    url = getattr(scenes, scene)()
    evaluation.evaluate()
    translate(monkeypatch)

    assert_all_marked(reader.get(each) for each in {url, *ALWAYS_DRAWN})


@pytest.mark.scale
def test_every_page_is_reached_and_marked(app, scenes, reader, monkeypatch):
    scenes.outage()
    scenes.capture(scenes.ish.emit(Reference="order-2026-0001")[-1])
    move = scenes.moved()
    scenes.missing_rows()
    payment = "/payments/order-2026-0001"
    unlinked = [move, f"{move}/overlap", payment, f"{payment}/state", "/sync/status", "/navigation"]
    with monkeypatch.context() as for_now:
        translate(for_now)
        drawn = crawl(app, reader, ["/", *unlinked])

    reached = {view for view, pages in drawn.items() if any(page.status == 200 for page in pages)}
    assert views_with_a_page(app) - reached == FOR_STRANGERS
    pages = [page for pages in drawn.values() for page in pages]
    assert_all_marked(page for page in pages if page.response.mimetype in ("text/html", "text/markdown"))
    # Nothing that was cached meanwhile reaches the next reader.
    assert [first.url for first, *_ in drawn.values() if is_translated(reader.get(first.url).html)] == []


def test_text_that_is_not_marked_is_found(viewer, monkeypatch):
    translate(monkeypatch)
    page = viewer.get("/account")
    page.soup.h1.append("Forgotten")
    page.soup.main["title"] = "Overlooked"

    assert unmarked(page) == {"Forgotten", "Overlooked"}


def test_the_pages_for_strangers_and_for_errors_are_marked(app, viewer, monkeypatch):
    actions.add_user(ACTOR, Role.ADMIN, PASSWORD, "test")
    with_second_factor(ACTOR)(None)
    invited = links.invite("new@example.com", Role.VIEWER, "test")
    stranger = Visitor(app)
    stranger.sign_in(ACTOR)
    translate(monkeypatch)

    pages = [stranger.get(url) for url in ("/login", "/login/second-factor", f"/welcome/{invited}")]

    assert {app.url_map.bind("").match(page.url)[0] for page in pages if page.status == 200} == FOR_STRANGERS
    assert_all_marked([*pages, stranger.get("/welcome/spent"), *map(viewer.get, ["/users", "/x"])])


def test_scripts_are_sent_their_translations(app, viewer, monkeypatch):
    def sent():
        return json.loads(viewer.get("/account").soup.select_one("meta[name=translations]")["content"])

    assert sent() == {}
    translate(monkeypatch)

    translations = sent()
    assert translations["Copied."] == PseudoTranslations().gettext("Copied.")
    one, many = "Dismiss %(num)s selected dead letter…", "Dismiss %(num)s selected dead letters…"
    assert translations[one] == [PseudoTranslations().gettext(text) for text in (one, many)]
