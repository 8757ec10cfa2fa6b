"""Notices reach real listeners, at least once, and give nothing away."""

import logging

import pytest
from pydantic import SecretStr

from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts import channels, dispatch, evaluation, heartbeat, notices, queries
from dashboard.monitoring.alerts.channel_models import Channel
from dashboard.simulator import Fault
from tests.support.listeners import TOKEN, Listener, Mailbox
from tests.support.waiting import wait_until

FAILING = "shop.example.com/hooks is failing"
HOSTILE = "Ops <!channel> @everyone *now* [pay](https://bob:hunter2@evil.example.com/x?key=abcdef) <b>x"


def test_an_outage_and_its_recovery_arrive_by_mail(watcher, receiver):
    with Mailbox() as mailbox:
        channels.add(channels.ChannelDetails(mailbox.url), "test")
        watcher.outage(receiver, error=HOSTILE)
        watcher.recovery(receiver)
        watcher.after(300)
    opened, resolved = mailbox.messages
    assert (opened["To"], opened["Subject"].rpartition(" (")[0]) == (
        "oncall@example.com",
        f"Critical: {FAILING}",
    )
    assert resolved["Subject"].startswith(f"Resolved: {FAILING}")
    assert opened.get_content_type() == "text/plain"
    assert "give up on the first in 3 hr" in opened.get_content()
    assert "Cause: an unrecognised error. " in opened.get_content()
    assert "everyone" not in opened.get_content()


def test_provider_text_is_neither_markup_nor_a_mention(watcher, ish):
    ish.add_endpoint("https://bob:hunter@evil.example.com/@here/*now*/`x`/[pay]")
    assert watcher.after(1) == [
        "Critical: evil.example.com/＠here/∗now∗/'x'/(pay) was registered outside Hookwatch"  # noqa: RUF001
    ]


@pytest.mark.parametrize(
    ("text", "inert"),
    [
        (HOSTILE, "Ops ‹!channel› ＠everyone ∗now∗ (pay)(evil.example.com/x) ‹b›x"),  # noqa: RUF001
        ("_shop_ at /my_hook in #general\n&lt;", "-shop- at /my_hook in # general +lt;"),
        ("at https://bob:hunt…", "at …"),
        ("POST /in?token=abc failed", "POST /in failed"),
    ],
)
def test_outside_text_is_made_inert(text, inert):
    assert notices.inert(text) == inert


def test_a_channel_that_was_down_is_shown_and_then_gets_its_notices_in_order(
    watcher, receiver, viewer, caplog
):
    caplog.set_level(logging.INFO)
    watcher.listener.status = 503
    watcher.outage(receiver)
    watcher.recovery(receiver)
    assert watcher.after(60, 300) == []
    page = viewer.get("/alerts")
    assert "The channel On call has been failing for 6 min. The service answered HTTP 503." in page.text
    assert "1 channel failing" in page.texts("#status .badge")

    watcher.listener.status = 200
    assert watcher.after(60, 60) == [f"Critical: {FAILING}", f"Resolved: {FAILING}"]
    assert watcher.listener.notices[0]["message"].startswith("This notification is late.")
    assert queries.failing_channels() == []
    assert "The channel On call failed" in caplog.text
    assert TOKEN not in caplog.text


def test_a_channel_that_hangs_holds_up_neither_sync_nor_another_channel(watcher, ish, mirror, shop):
    watcher.listener.release.clear()
    with Listener() as other:
        channels.add(channels.ChannelDetails(other.url), "test")
        ish.add_delivery(shop)
        mirror.sync()
        evaluation.evaluate()
        threads = dispatch.send_due()
        wait_until(lambda: other.notices and watcher.listener.paths)
        assert not any(done.error for done in mirror.sync())
        assert watcher.news() == []
        watcher.listener.release.set()
        for thread in threads:
            thread.join()
    assert watcher.listener.titles == other.titles


def test_a_channel_is_limited_by_severity_and_connection(watcher, sim, mirror, receiver):
    db.session.add(Connection(name="Other", provider="ishtaran", base_url="", account="", username=""))
    with Listener() as pager, Listener() as elsewhere:
        channels.add(
            channels.ChannelDetails(pager.url, severity="critical", connection=mirror.connection.name), "test"
        )
        channels.add(channels.ChannelDetails(elsewhere.url, connection="other"), "test")
        assert len(watcher.after(91 * 86_400) + watcher.outage(receiver)) == 2
    assert [title.rpartition(" (")[0] for title in pager.titles] == [f"Critical: {FAILING}"]
    assert elsewhere.notices == []


def test_an_admin_adds_tests_and_removes_a_channel_whose_url_is_never_shown(
    admin, mirror, listener, settings
):
    form = admin.get("/alerts/channels").follow("Add a channel")
    page = form.press("Add the channel", url=f"  http://{listener.host}/{TOKEN}?key=a b\n", name="Pager")
    tested = page.press("Send a test")
    assert "Pager accepted the test" in tested.text
    assert (listener.titles, listener.paths) == (["A test from Hookwatch"], [f"/{TOKEN}?key=a+b"])
    assert "http://localhost/alerts" in listener.notices[0]["message"]

    listener.status = 302
    refused = tested.press("Send a test")
    assert "The test did not reach Pager. The service answered HTTP 302." in refused.text
    edit = refused.follow("Edit")
    saved = edit.press("Save", severity="critical")
    assert "Critical alerts of every connection" in saved.text

    assert all(TOKEN not in each.html for each in (page, tested, refused, edit, saved, admin.get("/audit")))
    assert all(TOKEN.encode() not in file.read_bytes() for file in settings.data_dir.iterdir())
    saved.follow("Edit").press("Remove Pager")
    assert [channel.readable_url for channel in mirror.all(Channel)] == [""]
    assert queries.channels() == []


def test_a_bad_url_is_refused_without_being_quoted(admin, mirror):
    form = admin.get("/alerts/channels/new")
    for url in (
        " ",
        TOKEN,
        f"slak://{TOKEN}",
        f"json://[{TOKEN}",
        "json://127.0.0.1:99999",
        f"json://localhost json://{TOKEN}",
    ):
        page = form.press("Add the channel", url=url, name="Pager")
        assert "URL" in page.refusal
        assert page.soup.select_one("[name=name]")["value"] == "Pager"
        assert TOKEN not in page.html
    assert mirror.all(Channel) == []


def test_the_channels_of_the_settings_follow_them_across_restarts(start_app, settings, listener):
    def start(urls):
        with start_app(settings.model_copy(update={"alert_urls": SecretStr(urls)})).app_context():
            evaluation.evaluate()
            return [(each.id, each.service, str(each.error or "")[:29]) for each in queries.channels()]

    unreadable = (2, "Unreadable URL", "URL 2 of HOOKWATCH_ALERT_URLS")
    assert start(f"{listener.url},  slak://{TOKEN}") == [(1, "JSON", ""), unreadable]
    assert start(f"{listener.url} {listener.url}") == [(1, "JSON", "")]
    assert start("") == []


def test_the_demo_takes_only_addresses_on_loopback(app, sim, listener):
    app.config["SIMULATOR_URL"] = sim.url
    for url in (
        "json://example.com",
        "tgram://123456789:abcdefg_hijklmnop/1",
        f"{listener.url}?redirect=yes",
        "mailto://127.0.0.1?smtp=example.com&from=a@example.com",
        "ntfy://localhost",
    ):
        with pytest.raises(UserError, match="The demo contacts nothing outside"):
            channels.add(channels.ChannelDetails(url), "test")
    with pytest.raises(UserError, match="The demo contacts nothing outside"):
        heartbeat.set_url("https://example.com/ping", "test")
    assert channels.add(channels.ChannelDetails(listener.url), "test").service == "JSON"


def test_the_heartbeat_is_pinged_only_while_sync_is_healthy(watcher, sim, admin):
    with Listener() as monitor:
        page = admin.get("/alerts/channels").press(
            "Save the heartbeat", url=f" http://{monitor.host}/{TOKEN} "
        )
        watcher.after(1, 30, 30)
        assert monitor.paths == [f"/{TOKEN}"] * 2

        sim.faults.add(Fault.ERROR, path="webhook", times=None)
        watcher.after(60, 60)
        assert len(monitor.paths) == 2
        assert "is not in sync" in admin.get("/alerts/channels").text

        sim.faults.clear()
        monitor.status = 404
        watcher.after(60)
    assert "The monitor answered HTTP 404." in admin.get("/alerts/channels").text
    assert TOKEN not in page.html
