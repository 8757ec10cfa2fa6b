"""Each channel is sent its own language, whoever caused the notice."""

from contextlib import nullcontext

import pytest
from pydantic import SecretStr

from dashboard.core.errors import UserError
from dashboard.monitoring.alerts import channels, evaluation, queries
from dashboard.settings import Settings
from tests.support.listeners import Listener
from tests.support.translation import PseudoTranslations, is_translated, replace_catalogs
from tests.support.visitor import Script


@pytest.fixture(autouse=True)
def made_up(monkeypatch):
    replace_catalogs(monkeypatch)


def test_two_channels_hear_of_one_alert_in_two_languages(watcher, shop, admin, caplog):
    with Listener() as spanish:
        admin.get("/alerts/channels/new").press("Add the channel", url=spanish.url, language="es-AR")
        watcher.outage(shop.receiver)

    [notice] = spanish.notices
    assert is_translated(notice["title"])
    assert PseudoTranslations().gettext("What to do") in notice["message"]
    assert "What to do" in watcher.text
    assert not is_translated(watcher.text + caplog.text)
    assert "Español (Argentina)" in admin.get("/alerts/channels").text


def test_a_test_is_in_the_channels_language_and_not_its_senders(app, watcher, admin):
    [channel] = queries.channels()
    admin.post("/account/language", language="pt")
    admin.post(f"/alerts/channels/{channel.id}/test")
    script = Script(app, "admin")
    changed = script.post(f"/api/v1/channels/{channel.id}", {"language": "pt-BR"})
    script.post(f"/api/v1/channels/{channel.id}/test")

    assert changed.json["language"] == "pt"
    assert [is_translated(title) for title in watcher.listener.titles] == [False, True]
    assert script.post(f"/api/v1/channels/{channel.id}", {"name": "Plantão"}).json["language"] == "pt"
    assert script.post(f"/api/v1/channels/{channel.id}", {"language": "fr"}).status_code == 400


def test_a_new_channel_is_offered_its_admins_language(admin):
    page = admin.get("/alerts/channels/new", headers={"Accept-Language": "es-CO"})

    assert page.soup.select_one("[name=language] [selected]")["value"] == "es-CO"


def test_the_setting_gives_its_channels_their_language(start_app, settings, listener):
    def start(language):
        given = {"alert_urls": SecretStr(listener.url), "alert_language": language}
        with start_app(settings.model_copy(update=given)).app_context():
            evaluation.evaluate()
            [channel] = queries.channels()
            adopted = channel.language
            with pytest.raises(UserError, match="HOOKWATCH_ALERT_LANGUAGE") if language else nullcontext():
                channels.update(channel, channels.ChannelDetails(language="en-GB"), "test")
            return adopted, channel.language

    assert [start(each) for each in ("es-MX", "pt", None)] == [
        ("es-MX", "es-MX"),
        ("pt", "pt"),
        ("pt", "en-GB"),
    ]


def test_the_setting_takes_only_a_language_that_there_is():
    assert Settings(alert_language="pt_BR").alert_language == "pt"
    with pytest.raises(ValueError, match="must be en, es or pt"):
        Settings(alert_language="fr")
