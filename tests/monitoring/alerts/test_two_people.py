"""Each form of the alerts acts on what its reader saw."""

import pytest

from dashboard.monitoring.alerts import actions, channels, heartbeat, policy, queries
from dashboard.monitoring.alerts.rules import Rule

STALE = "has changed since the page was loaded"


def save(page, label, **changes):
    selected = {
        each["name"]: (each.select_one("[selected]") or each.option)["value"]
        for each in page.main.select("select")
    }
    return page.press(label, **selected | {name.replace("__", "."): value for name, value in changes.items()})


def save_rules(page, **changes):
    return save(page, "Save the rules", **changes)


def test_two_admins_change_different_rules_and_both_hold(admin):
    first, second = admin.get("/alerts/rules"), admin.get("/alerts/rules")
    save_rules(first, stuck__enabled=None, failing__seconds="300")
    mistyped = save_rules(second, failing__events="many")
    assert save_rules(mistyped, failing__events="7", owed__severity="warning").refusal is None

    rules = policy.current()
    assert not rules[Rule.STUCK].enabled
    assert rules[Rule.FAILING].thresholds == {"events": 7, "seconds": 300}
    assert rules[Rule.UNRESOLVED].severity == "warning"


def test_an_old_tab_neither_overwrites_nor_resets_a_change_to_a_rule(admin):
    old = admin.get("/alerts/rules")
    changed = save_rules(old, failing__seconds="300")
    assert (
        f"“Endpoint failing” {STALE}"
        in save_rules(old, sync_down__seconds="5", failing__seconds="10").refusal
    )
    assert STALE in old.press("Restore the defaults").refusal
    assert policy.fields(policy.current()) == policy.fields(policy.defaults()) | {"failing.seconds": 300}
    changed.press("Restore the defaults")
    assert policy.current() == policy.defaults()


def test_two_admins_change_different_parts_of_a_channel(fresh_watcher, admin):
    old = admin.get("/alerts/channels/1")
    save(old, "Save", severity="critical", url="json://127.0.0.1:9/first")
    assert save(old, "Save", name="Payments").refusal is None
    assert STALE in save(old, "Save", severity="warning").refusal
    assert STALE in save(old, "Save", url="json://127.0.0.1:9/second").refusal
    assert STALE in old.press("Remove On call").refusal
    [channel] = queries.channels()
    assert (channel.name, channel.severity, channel.readable_url[-5:]) == ("Payments", "critical", "first")


def test_an_old_tab_cannot_bring_a_removed_channel_back(fresh_watcher, admin):
    old = admin.get("/alerts/channels/1")
    old.press("Remove On call")
    assert "already removed" in save(old, "Save", url="json://127.0.0.1:9").text
    assert "already removed" in old.press("Remove On call").text
    assert queries.channels() == []


def test_two_channels_cannot_share_a_name(fresh_watcher, admin):
    twin = admin.get("/alerts/channels/new").press(
        "Add the channel", url="json://127.0.0.1:9", name="ON  call"
    )
    assert "already named On call" in twin.refusal
    other = channels.add(channels.ChannelDetails("json://127.0.0.1:9", "Json"), "test")
    assert "already named" in save(admin.get(f"/alerts/channels/{other.id}"), "Save", name="On call").refusal
    assert channels.add(channels.ChannelDetails("json://127.0.0.1:9/2"), "test").name == "JSON 2"


def test_an_old_tab_neither_replaces_nor_removes_a_newer_heartbeat(admin):
    empty = admin.get("/alerts/channels")
    first = empty.press("Save the heartbeat", url="http://127.0.0.1:9/first")
    assert STALE in empty.press("Save the heartbeat", url="http://127.0.0.1:9/other").refusal
    second = first.press("Save the heartbeat", url="http://127.0.0.1:9/second")
    assert STALE in first.press("Remove the heartbeat").refusal
    second.press("Remove the heartbeat")
    assert heartbeat.current() is None


@pytest.mark.parametrize("button", ["Acknowledge", "For 1 week"])
@pytest.mark.parametrize("unseen", ["relapse", "news"])
def test_an_old_tab_does_not_silence_trouble_that_its_reader_never_saw(
    watcher, receiver, operator, button, unseen
):
    watcher.outage(receiver)
    old = operator.get("/alerts")
    watcher.recovery(receiver)
    watcher.after(300 if unseen == "relapse" else 1)
    assert len(watcher.outage(receiver, mode="dns")) == 1
    assert STALE in old.press(button).refusal
    assert watcher.alert("failing").state == "open"


def test_a_reminder_does_not_make_a_tab_old(watcher, receiver, operator):
    watcher.outage(receiver)
    page = operator.get("/alerts")
    assert len(watcher.after(1800)) == 1
    assert page.press("Acknowledge").refusal is None


def test_an_old_tab_neither_replaces_nor_ends_a_colleagues_mute(watcher, receiver, operator):
    watcher.outage(receiver)
    unmuted = operator.get("/alerts")
    muted = unmuted.press("For 30 minutes")
    assert STALE in unmuted.press("For 1 week").refusal
    actions.mute(watcher.alert("failing"), 120, "test")
    assert STALE in muted.press("Unmute").refusal
    assert watcher.alert("failing").muted
