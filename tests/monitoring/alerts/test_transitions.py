"""An alert is told once, repeated once, and can be acknowledged or muted."""

import pytest

from dashboard.core import clock
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import actions as connections
from dashboard.monitoring.alerts import actions, channels, dispatch, evaluation
from dashboard.monitoring.alerts.models import Alert
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.listeners import Listener
from tests.support.waiting import at_once

FAILING = "shop.example.com/hooks is failing"
HOUR = 3600


def test_an_unacknowledged_critical_alert_is_repeated_once(watcher, receiver):
    watcher.outage(receiver)
    assert watcher.after(1740) == []
    assert watcher.after(60, HOUR, HOUR) == [f"Critical: {FAILING}"]
    assert watcher.text.startswith("Reminder: nobody has acknowledged this.")


def test_the_reminder_comes_sooner_when_the_first_dead_letter_is_near(watcher, sim, ish, receiver, shop):
    sim.advance(3 * HOUR)
    receiver.fail()
    doomed = ish.add_delivery(shop, status=Status.RETRYING, attempt_count=9)
    sim.advance((doomed.next_attempt_at - clock.now()).total_seconds() - 660)
    assert watcher.after(0, 60, 300) == [f"Critical: {FAILING}"] * 2
    assert doomed.status == Status.RETRYING


def test_an_acknowledged_alert_is_not_repeated(watcher, mirror, receiver, operator):
    watcher.outage(receiver)
    page = operator.get("/alerts").press("Acknowledge")
    assert "Acknowledged by operator@example.com" in page.text
    assert watcher.after(HOUR) == []
    assert [entry.actor for entry in mirror.audit("alert.acknowledge")] == ["operator@example.com"]


def test_a_muted_alert_speaks_again_when_the_mute_ends(watcher, receiver, operator):
    watcher.outage(receiver)
    assert "Muted until" in operator.get("/alerts").press("For 2 hours").text
    assert watcher.after(HOUR, HOUR - 1) == []
    assert watcher.after(1, 60) == [f"Critical: {FAILING}"]
    assert watcher.text.startswith("The mute has ended, and the alert is still open.")


def test_flapping_is_one_notice(watcher, receiver):
    for _ in range(3):
        watcher.outage(receiver)
        watcher.recovery(receiver)
        watcher.after(120)
    watcher.after(300)
    assert [title.partition(":")[0] for title in watcher.listener.titles] == ["Critical", "Resolved"]


def test_a_relapse_corrects_the_notice_of_recovery_and_then_holds_the_alert_open(watcher, receiver, operator):
    for _ in range(3):
        watcher.outage(receiver)
        if "Acknowledge" in (page := operator.get("/alerts")).buttons:
            page.press("Acknowledge")
        watcher.recovery(receiver)
        watcher.after(900)
    watcher.after(HOUR)
    assert [title.partition(":")[0] for title in watcher.listener.titles] == ["Critical", "Resolved"] * 2
    assert watcher.alert("failing").relapses == 1


def test_neither_a_mute_nor_a_spent_reminder_carries_into_a_relapse(watcher, receiver):
    watcher.outage(receiver)
    assert watcher.after(1800) == [f"Critical: {FAILING}"]
    actions.mute(watcher.alert("failing"), 480, "test")
    watcher.recovery(receiver)
    assert watcher.after(300) == [f"Resolved: {FAILING}"]
    assert watcher.outage(receiver) == [f"Critical: {FAILING}"]
    assert watcher.after(1800) == [f"Critical: {FAILING}"]
    assert watcher.text.startswith("Reminder")


@pytest.mark.parametrize(
    ("calm", "mode", "why"), [(900, "dns", "with a new cause"), (3000, 503, "after a long quiet period")]
)
def test_an_acknowledged_relapse_does_not_hide_the_next_outage(watcher, receiver, calm, mode, why):
    watcher.outage(receiver)
    alert = watcher.alert("failing")
    alert.relapses = 1
    watcher.check()
    actions.acknowledge(alert, "test")
    watcher.recovery(receiver)
    assert watcher.after(calm) == []
    assert watcher.outage(receiver, mode=mode) == [f"Critical: {FAILING}"]
    assert watcher.text.startswith(f"The problem is back, {why}.")
    assert watcher.alert("failing").state == "open"


def test_neither_a_second_worker_nor_a_restart_repeats_a_notice(watcher, app, start_app, settings, ish, shop):
    def chores():
        evaluation.evaluate()
        return [thread.join() for thread in dispatch.send_due()]

    ish.add_delivery(shop)
    watcher.mirror.sync()
    assert not any(isinstance(each, Exception) for each in at_once(app, *[chores] * 4))
    with start_app(settings).app_context():
        chores()
    assert watcher.news() == ["Critical: 1 unresolved dead letter at shop.example.com/hooks"]


def test_the_first_import_gives_one_summary(fresh_watcher, ish):
    watcher = fresh_watcher
    for name in ("ledger", "shop", "notify"):
        endpoint = ish.add_endpoint(f"https://{name}.example.com/in")
        for _ in range(20):
            ish.add_delivery(endpoint)
    watcher.check()
    assert watcher.after(0, 60, HOUR) == ["Critical: The first import found 6 alerts"]
    assert "Critical: 20 unresolved dead letters at notify.example.com/in" in watcher.text


def test_an_endpoint_that_cannot_be_imported_hides_no_other(fresh_watcher, sim, ish, receiver, shop):
    broken = ish.add_endpoint("https://broken.example.com/in")
    sim.faults.add(Fault.ERROR, path=broken.id, times=None)
    fresh_watcher.after(0)
    assert fresh_watcher.outage(receiver) == [f"Critical: {FAILING}"]


def test_a_new_channel_is_told_what_is_already_open(watcher, receiver):
    watcher.outage(receiver)
    with Listener() as late:
        channels.add(channels.ChannelDetails(late.url), "test")
        assert watcher.after(1) == []
    [notice] = late.notices
    assert notice["title"].startswith("Critical: This channel starts with 1 alert")
    assert FAILING in notice["message"]


def test_archiving_a_connection_closes_its_alerts(watcher, mirror, receiver):
    watcher.outage(receiver)
    connection = mirror.connection
    with transaction():
        connection.from_settings = False
    connections.archive(connection, "test")
    watcher.check()
    assert watcher.news() == [f"Closed: {FAILING}"]
    assert [alert.resolution.code for alert in mirror.all(Alert)] == ["alert.archived"]
