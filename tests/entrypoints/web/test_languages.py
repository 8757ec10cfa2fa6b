"""Each reader gets their own language, and programs always get English."""

import logging
from decimal import Decimal

import pytest

from dashboard.core import catalogs, i18n, languages
from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.entrypoints import logs
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.alerts import channel_messages
from dashboard.monitoring.reports import targets
from dashboard.operations.recovery.models import Job
from tests.browser.scenes import Scenes
from tests.support.translation import PseudoTranslations, is_translated, replace_catalogs
from tests.support.visitor import Script, Visitor

pytestmark = pytest.mark.engines("sqlite")

pseudo = PseudoTranslations().gettext


@pytest.fixture
def made_up(monkeypatch):
    replace_catalogs(monkeypatch)


def asking_for(visitor, accepted):
    visitor.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = accepted
    return visitor


def add_channel(admin):
    admin.get("/alerts/channels/new").press(
        pseudo("Add the channel"), url="json://127.0.0.1:9/x", language="en"
    )


def test_the_browser_chooses_for_someone_who_is_signed_out(app, made_up):
    expected = {
        "": "en",
        "*": "en",
        "fr-FR,fr;q=0.9": "en",
        "en-US,es;q=0.9": "en",
        "es-CO,es;q=0.9,en;q=0.8": "es-CO",
        "ES-mx": "es-MX",
        "es-419,es;q=0.9": "es",
        "es-419,es-AR;q=0.9": "es-AR",
        "es-Latn-PE": "es-PE",
        "pt": "pt",
        "pt-BR": "pt",
        "pt-PT": "pt-PT",
        "en;q=0.3,fr,pt;q=0.5": "pt",
        "es;q=0,en;q=0.1": "en",
        ";;q=x,-,../es": "en",
    }
    pages = {accepted: asking_for(Visitor(app), accepted).get("/login") for accepted in expected}

    assert {accepted: page.soup.html["lang"] for accepted, page in pages.items()} == expected
    for accepted, page in pages.items():
        assert is_translated(page.text) == (expected[accepted] != "en")
        assert page.response.headers["Content-Language"] == expected[accepted]
        assert {"accept-language", "cookie"} <= page.response.vary.as_set()


@pytest.mark.parametrize("code", catalogs.TRANSLATED)
def test_the_real_catalog_is_used(app, code):
    [heading] = asking_for(Visitor(app), code).get("/login").texts("h1")

    assert heading == catalogs.load(code).gettext("Sign in") != "Sign in"


def test_an_account_chooses_over_its_browser_and_for_nobody_else(viewer, operator, made_up):
    saved = viewer.get("/account").press("Save the language", language="es-AR")

    assert pseudo("Your language is saved.") in saved.text
    assert saved.soup.select_one("[name=language] [selected]").text == "Español (Argentina) · 1.234,5"
    assert asking_for(viewer, "pt").get("/").soup.html["lang"] == "es-AR"
    assert is_translated(viewer.refresh("/sync/status").text)
    assert not is_translated(operator.get("/").html)

    assert viewer.post("/account/language", language="xx").status == 400
    assert viewer.post("/account/language", language="").soup.html["lang"] == "pt"


def test_the_frameworks_own_messages_are_translated(app, operator, made_up):
    empty = asking_for(Visitor(app), "es").get("/login").press(pseudo("Sign in"))
    missing_field = asking_for(operator, "pt").post("/replays/events")

    assert empty.refusal.endswith("Este campo es obligatorio.")
    assert missing_field.status == 400
    assert pseudo("Hookwatch could not read the request.") in missing_field.text


@pytest.mark.parametrize(
    ("tag", "field", "readings"),
    [
        ("en", "first_time", {"99.9": "99.9", "99,9 %": "99.9", "99.999": "99.999", "99,999": None}),
        ("es-AR", "first_time", {"99,9": "99.9", "99.9": "99.9", "99,999": "99.999", ",5": "0.5"}),
        (
            "es-AR",
            "lost",
            {"2.000": "2000", "2 000": "2000", "2,000": None, "2.000,0": "2000", "2.0.0": None},
        ),
        ("es-MX", "lost", {"2,000": "2000", "2.000": None, "2,5": None}),
        ("es-419", "lost", {"2\xa0000": "2000", "2000": "2000", "2,000": None, "2.000": None}),
    ],
)
def test_a_typed_number_is_read_as_its_writer_means_it_or_refused(
    mirror, admin, made_up, tag, field, readings
):
    mirror.sync()
    [connection] = connections.live()
    url = f"/reports/targets/{connection.id}"
    asking_for(admin, tag)

    for typed, meant in readings.items():
        form = admin.get(url)
        page = form.press(form.texts("main form .primary")[0], **{field: typed})
        db.session.commit()
        stored = None if page.refusal else targets.fields(connection)[field]
        assert stored == (meant and Decimal(meant)), typed


def test_a_pace_is_typed_and_shown_with_a_comma(sim, mirror, shop, operator, made_up):
    preview = asking_for(operator, "pt-BR").get(Scenes(sim, mirror, shop, None).preview())
    start = preview.texts("main form .primary")[0]

    assert is_translated(preview.press(start, per_second="fast").refusal)
    assert preview.press(start, per_second="2,5").refusal is None
    assert db.session.query(Job).one().per_second == 2.5


def test_what_one_reader_did_is_shown_to_another_in_their_own_language(admin, viewer, made_up):
    add_channel(asking_for(admin, "es"))

    assert "JSON: Every alert" in viewer.get("/audit").text
    assert not is_translated(viewer.get("/audit").html)
    assert pseudo("Every alert") in asking_for(viewer, "pt").get("/audit").text


def test_programs_get_english(app, sim, mirror, shop, admin, made_up):
    incident = Scenes(sim, mirror, shop, None).incident()
    script = Script(app, "admin")
    admin.post("/account/language", language="es-AR")
    asking_for(script.visitor, "es-AR")
    files = ["/audit.csv", "/deliveries.csv", "/dead-letters.csv", "/endpoints.csv", f"{incident}.csv"]
    calls = ["/api/v1/findings", "/api/v1/audit", "/api/v1/incidents", "/api/v1/jobs/9", "/metrics"]

    answers = [script.get(url) for url in [*files, *calls, f"{incident}.md"]]
    downloads = [admin.send("GET", url) for url in [*files, "/api/v1/openapi.json", "/api/v1/audit"]]

    assert [each.status_code for each in answers + downloads].count(200) == len(answers + downloads) - 2
    for answer in answers + downloads:
        assert not is_translated(str(answer.json) if answer.is_json else answer.text), answer.request.path
    assert pseudo("Timeline") in admin.send("GET", f"{incident}.md").text


def test_a_csv_holds_what_its_readers_search_found(admin, made_up):
    add_channel(asking_for(admin, "es"))

    _header, row = admin.send(
        "GET", "/audit.csv", query_string={"q": pseudo("Every alert")}
    ).text.splitlines()

    assert "JSON: Every alert" in row


@pytest.mark.parametrize("formatter", [logs.TextFormatter(), logs.JsonFormatter()])
def test_the_log_is_in_english_during_any_request(made_up, formatter):
    failure = UserError(channel_messages.unreadable_url())
    record = logging.makeLogRecord({"msg": "%s", "args": (failure,)})

    with i18n.speaking(languages.load("es")):
        assert "Apprise cannot read" in formatter.format(record)
        assert is_translated(str(failure))
