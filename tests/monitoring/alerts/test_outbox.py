"""No notice is lost, repeated or held up by another, and a channel's state follows the facts."""

import apprise
import pytest

from dashboard.monitoring.alerts import actions, channels, queries
from tests.support.listeners import Listener

FAILING = "shop.example.com/hooks is failing"
STRANGER = "stranger.example.com/in was registered outside Hookwatch"
DAY = 86_400


def limit(severity):
    [channel] = queries.channels()
    channels.update(channel, channels.ChannelDetails(severity=severity), "test")


def test_a_channel_that_answers_later_than_apprise_waits_gets_one_notice(watcher, receiver, monkeypatch):
    monkeypatch.setattr(apprise.URLBase, "socket_read_timeout", 0.001)
    watcher.listener.delay = 0.05
    assert watcher.outage(receiver) + watcher.after(60, 60) == [f"Critical: {FAILING}"]
    assert queries.channels()[0].error is None


def test_a_refused_notice_holds_up_no_other_and_is_given_up(watcher, ish, receiver, admin):
    watcher.listener.refuses = lambda notice: "stranger" in notice["title"]
    watcher.turn_off("stuck")
    ish.add_endpoint("https://stranger.example.com/in")
    assert watcher.after(1, 5, 10, 20, 40, 80, 160) == []
    assert watcher.outage(receiver) == [f"Critical: {FAILING}"]
    assert "The service has refused 1 notification." in admin.get("/alerts/channels").text
    assert admin.get("/alerts/1").texts("#notices .badge") == ["Refused"]

    watcher.after(1800, 60, DAY + 1)
    assert queries.waiting().total() == 0
    assert admin.get("/alerts/1").texts("#notices .badge") == ["Not sent", "Not sent"]


def test_a_refused_notice_is_sent_again_with_only_its_title_and_links(watcher, receiver):
    watcher.listener.refuses = lambda notice: "Cause" in notice["message"]
    assert watcher.outage(receiver) + watcher.after(5) == [f"Critical: {FAILING}"]
    assert [line.partition(":")[0] for line in watcher.text.splitlines()] == ["See it", "Acknowledge or mute"]


def test_a_refused_notice_does_not_hold_up_its_own_ending(watcher, receiver):
    watcher.listener.refuses = lambda notice: notice["type"] == "failure"
    watcher.outage(receiver)
    watcher.recovery(receiver)
    assert watcher.after(300) == [f"Resolved: {FAILING}"]


def test_a_new_notice_does_not_wait_for_a_failing_channels_next_retry(watcher, ish, receiver):
    watcher.listener.status = 503
    watcher.outage(receiver)
    watcher.after(60, 60, 60, 60)
    watcher.listener.status = 200
    ish.add_endpoint("https://stranger.example.com/in")
    assert watcher.after(1) == [f"Critical: {STRANGER}", f"Critical: {FAILING}"]


def test_notices_that_a_wrong_url_refused_go_whole_to_the_right_one(watcher, receiver):
    watcher.listener.status = 400
    watcher.outage(receiver)
    with Listener() as right:
        channels.update(queries.channels()[0], channels.ChannelDetails(right.url), "test")
        watcher.send()
    [notice] = right.notices
    assert "Cause: " in notice["message"]


def test_a_new_url_is_told_what_only_the_old_one_heard(watcher, receiver):
    watcher.outage(receiver)
    with Listener() as new:
        channels.update(queries.channels()[0], channels.ChannelDetails(new.url), "test")
        watcher.send()
    assert FAILING in new.notices[0]["message"]


def test_a_channel_that_failed_its_tests_clears_once_it_is_back(watcher, admin):
    watcher.listener.status = 503
    for _ in range(3):
        assert "did not reach On call" in admin.get("/alerts/channels").press("Send a test").refusal
    watcher.after(60)
    assert "1 channel failing" in admin.get("/alerts").texts("#status .badge")

    watcher.listener.status = 200
    watcher.after(60, 900, 900)
    assert watcher.listener.titles == ["A test from Hookwatch"]
    assert admin.get("/alerts/channels").texts("#channels .verdict") == ["Working"]


@pytest.mark.parametrize("told_by", ["its own notice", "a summary"])
def test_a_narrowed_channel_hears_the_end_of_what_it_was_told_and_nothing_else(
    watcher, sim, ish, receiver, told_by
):
    stuck = "stuck at shop.example.com/hooks"
    limit("info" if told_by == "its own notice" else "critical")
    sim.advance(1)
    receiver.fail(500)
    watcher.emit()
    watcher.after(120)
    limit("info")
    watcher.after(1)
    [told] = watcher.listener.notices
    assert stuck in told["title" if told_by == "its own notice" else "message"]

    limit("critical")
    watcher.recovery(receiver)
    assert watcher.after(300, 91 * DAY) == [f"Resolved: Events {stuck}"]


def test_a_summary_marks_a_muted_alert_and_does_not_page_for_it(watcher, receiver):
    watcher.outage(receiver)
    actions.mute(watcher.alert("failing"), 120, "test")
    with Listener() as late:
        channels.add(channels.ChannelDetails(late.url), "test")
        watcher.send()
    [notice] = late.notices
    until = watcher.alert("failing").muted_until
    assert notice["message"].startswith(f"Critical (muted until {until:%Y-%m-%d %H:%M} UTC): {FAILING}")
    assert notice["type"] == "info"


def test_a_removed_channel_keeps_its_history_and_loses_its_url(watcher, receiver, admin):
    watcher.outage(receiver)
    watcher.listener.status = 503
    watcher.after(1800, 60, 60)
    [channel] = queries.channels()
    channels.remove(channel, "test")
    watcher.listener.status = 200
    watcher.recovery(receiver)
    assert watcher.after(300, 900) == []

    page = admin.get("/alerts/1")
    assert page.texts("#notices td.wrap") == ["On call Removed"] * 2
    assert page.texts("#notices .badge") == ["Sent", "Not sent"]
    assert (channel.readable_url, queries.failing_channels(), queries.waiting().total()) == ("", [], 0)
    assert channels.add(channels.ChannelDetails(watcher.listener.url, "On call"), "test").id != channel.id
