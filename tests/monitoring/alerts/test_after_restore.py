"""After a restore or a lost key, every incident still ends, and every new alert still pages."""

import pytest
from pydantic import SecretStr

from dashboard.core.encryption import unseal
from dashboard.maintenance import storage
from dashboard.monitoring.alerts import channels, heartbeat, queries
from dashboard.monitoring.alerts.channel_models import Notice
from tests.support.listeners import Listener
from tests.support.pagers import StandIn

pytestmark = pytest.mark.engines("sqlite")

STRANGER = "https://stranger.example.com/in"


@pytest.fixture
def pager(watcher, monkeypatch):
    with StandIn("PagerDuty", monkeypatch) as pager:
        channels.add(channels.ChannelDetails(pager.url, "Pager"), "test")
        yield pager


def opened(pager):
    return {event.key for event in pager.events if not event.closes}


def recover(watcher, receiver):
    watcher.recovery(receiver)
    watcher.after(300, 300)


@pytest.mark.parametrize("options", [[], ["--no-carry-over"]])
def test_an_alert_that_reuses_an_id_has_a_new_incident(
    watcher, pager, hookwatch, go_back, receiver, ish, options
):
    hookwatch("backup", "backup.db")
    watcher.outage(receiver)
    assert not go_back(*options).failed
    receiver.mend()
    ish.retry_now()
    hookwatch("sync")
    ish.add_endpoint(STRANGER)
    watcher.after(1)
    assert (watcher.alert("registered").id, len(opened(pager))) == (1, 2)


@pytest.mark.parametrize("ending_waits", [False, True])
def test_an_incident_that_the_backup_lacks_is_closed(
    watcher, pager, hookwatch, go_back, receiver, ending_waits
):
    hookwatch("backup", "backup.db")
    watcher.outage(receiver)
    if ending_waits:
        pager.status = 503
        recover(watcher, receiver)
        pager.status = 202
    go_back()
    hookwatch("sync")
    watcher.sim.advance(61)
    watcher.send()
    assert (len(opened(pager)), pager.open) == (1, {})
    assert watcher.listener.titles[-1].startswith("Resolved" if ending_waits else "Closed")


def test_trouble_that_outlasts_the_restore_pages_again(watcher, pager, hookwatch, go_back, receiver):
    hookwatch("backup", "backup.db")
    watcher.outage(receiver)
    go_back()
    hookwatch("sync")
    watcher.after(1, 60)
    assert list(pager.open) == [watcher.alert("failing").thread_key]
    recover(watcher, receiver)
    assert (len(opened(pager)), pager.open) == (2, {})


def test_channels_added_after_the_backup_hear_the_ending(watcher, hookwatch, go_back, receiver, monkeypatch):
    watcher.outage(receiver)
    hookwatch("backup", "backup.db")
    with Listener() as chat, StandIn("PagerDuty", monkeypatch) as pager:
        for each in (chat, pager):
            channels.add(channels.ChannelDetails(each.url), "test")
        watcher.check()
        go_back()
        hookwatch("sync")
        watcher.after(1)
        assert len(pager.open) == 1
        recover(watcher, receiver)
    assert [title.partition(":")[0] for title in chat.titles] == ["Critical", "Resolved"]
    assert pager.open == {}


def test_the_backups_alert_takes_over_the_incident_of_the_same_trouble(
    watcher, pager, hookwatch, go_back, receiver
):
    watcher.outage(receiver)
    hookwatch("backup", "backup.db")
    recover(watcher, receiver)
    watcher.after(3600)
    watcher.outage(receiver)
    go_back()
    hookwatch("sync")
    watcher.after(1)
    assert list(pager.open) == [watcher.alert("failing").thread_key]
    recover(watcher, receiver)
    assert (len(opened(pager)), pager.open) == (2, {})


def test_an_alert_that_ended_after_the_backup_pages_nobody_again(
    watcher, pager, hookwatch, go_back, receiver
):
    watcher.outage(receiver)
    hookwatch("backup", "backup.db")
    recover(watcher, receiver)
    go_back()
    hookwatch("sync")
    watcher.after(1, 300)
    assert [event.closes for event in pager.events] == [False, True, True]


@pytest.fixture
def reset_key(hookwatch, stop, settings):
    def reset():
        stop()
        (settings.data_dir / "secret.key").rename("found.key")
        assert not hookwatch("key", "reset", "--yes").failed

    return reset


@pytest.mark.parametrize("count", [1, 2])
def test_a_key_reset_keeps_the_history_of_channels_from_the_settings(
    watcher, receiver, reset_key, start_app, settings, mirror, count
):
    with Listener() as listener:
        urls = [f"form://{listener.host}/{number}" for number in range(count)]
        listener.take = lambda request, body: 200
        given = settings.model_copy(update={"alert_urls": SecretStr(" ".join(urls))})
        watcher.outage(receiver)
        with start_app(given).app_context() as context:
            watcher.check()
            before = [channel.id for channel in queries.channels()[1:]]
            notices = len(mirror.all(Notice))
        storage.close(context.app)
        reset_key()
        with start_app(given).app_context():
            channels.adopt_settings()
            lost, *adopted = queries.channels()
            assert [channel.readable_url for channel in adopted] == urls
            assert ([channel.id for channel in adopted] == before) is (count == 1), (
                "never a guess between two"
            )
            assert len([each for each in mirror.all(Notice) if each.sent_at]) == notices
            watcher.send()
            assert lost.error.code == "channel.url_lost"


def test_a_restore_brings_back_the_urls_that_a_key_reset_lost(
    watcher, hookwatch, go_back, reset_key, start_app, settings
):
    heartbeat.set_url(url := f"http://{watcher.listener.host}/ping", "test")
    hookwatch("backup", "backup.db")
    reset_key()
    assert heartbeat.current().error.code == "channel.url_lost"
    assert not go_back("--key-file", "found.key").failed
    with start_app(settings).app_context():
        watcher.send()
        assert (unseal(heartbeat.current().url), queries.failing_channels()) == (url, [])
