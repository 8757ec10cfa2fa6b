"""Under a made-up translation into another alphabet, a word still in Latin letters is data, or is not marked."""

import json
import re

import pytest

from dashboard.monitoring.alerts import evaluation
from tests.browser.forms import FORMS
from tests.browser.scenes import Scenes
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR
from tests.support.translation import PseudoTranslations, translate
from tests.support.visitor import Visitor

pytestmark = pytest.mark.engines("sqlite")

READ_ALOUD = ("title", "aria-label", "placeholder", "alt", "data-label", "data-confirm")
SHOWN_AS_IT_IS = "script, svg, code, pre, kbd, textarea, time[data-style], [translate=no]"
IDENTIFIER = r"\S*(?:\d|\w[._@/:]+[\w*])\S*"
"""Such as an id, a host, an email or an event type."""
NAMES = ("Hookwatch", "Ishtaran", "ARi", "UTC", "USDT", "CSV", "JSON")
SERVICES = ("Jira", "Opsgenie", "PagerDuty", "Slack", "Splunk On-Call", "Teams", "Telegram")
TYPED = ("Booked by hand", "On call", "deploy", "test")
FROM_THE_PROVIDER = (
    r"Response status code does not .*|(?:HTTP )?\d{3} (?:Service Unavailable|Not Found|Gateway Timeout)"
)
WORDS = rf"\b(?:{'|'.join(NAMES + SERVICES + TYPED)})\b"
DATA = re.compile("|".join([FROM_THE_PROVIDER, IDENTIFIER, WORDS]))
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
    for element in page.soup.select(SHOWN_AS_IT_IS):
        element.extract()
    texts = [*page.soup.stripped_strings]
    texts += [element[name] for name in READ_ALOUD for element in page.soup.select(f"[{name}]")]
    return {" ".join(text.split()) for text in texts if re.search("[A-Za-z]", DATA.sub("", text))}


def assert_all_marked(pages):
    found = {text: page.url for page in pages for text in unmarked(page)}
    if found:
        pytest.fail("\n".join(f"{url}: {text}" for text, url in sorted(found.items())))


def crawl(app, reader, each_view=3):
    """A few pages of every view that links lead to."""
    routes, drawn, queue = app.url_map.bind(""), {}, ["/"]
    for url in queue:
        view, _ = routes.match(url.partition("?")[0])
        if len(drawn.setdefault(view, [])) < each_view:
            drawn[view].append(page := reader.get(url))
            links = (link["href"].partition("#")[0] for link in page.soup.select("a[href^='/']"))
            queue += [link for link in dict.fromkeys(links) if link not in queue]
    return [page for pages in drawn.values() for page in pages if page.response.mimetype == "text/html"]


@pytest.mark.parametrize("scene", sorted({form.scene for form in FORMS}))
def test_the_page_of_every_form_is_marked(app, scenes, reader, monkeypatch, scene):
    url = getattr(scenes, scene)()
    evaluation.evaluate()
    translate(monkeypatch)

    assert_all_marked(reader.get(each) for each in {url, *ALWAYS_DRAWN})


def test_every_page_is_marked_during_an_outage(app, scenes, reader, monkeypatch):
    scenes.outage()
    translate(monkeypatch)

    assert_all_marked(crawl(app, reader))


def test_the_pages_for_strangers_and_for_errors_are_marked(app, viewer, monkeypatch):
    translate(monkeypatch)
    stranger = Visitor(app)

    assert_all_marked(
        [stranger.get("/login"), stranger.get("/welcome/spent"), *map(viewer.get, ["/users", "/x"])]
    )


def test_scripts_are_sent_their_translations(app, viewer, monkeypatch):
    def sent():
        return json.loads(viewer.get("/account").soup.select_one("meta[name=translations]")["content"])

    assert sent() == {}
    translate(monkeypatch)

    translations = sent()
    assert translations["Copied."] == PseudoTranslations().gettext("Copied.")
    one, many = "Dismiss %(num)s selected dead letter…", "Dismiss %(num)s selected dead letters…"
    assert translations[one] == [PseudoTranslations().gettext(text) for text in (one, many)]
