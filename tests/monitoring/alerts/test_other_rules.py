"""The rules about sync, endpoints, secrets, jobs and calls each open once and resolve once."""

from datetime import timedelta

import pytest

from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.core.transactions import transaction
from dashboard.mirror.endpoints.models import Suspension
from dashboard.monitoring.alerts import actions
from dashboard.operations import connecting
from dashboard.operations.endpoints import reconciling, switching
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.rotation import rotating
from dashboard.simulator import Fault

SHOP = "shop.example.com/hooks"
DAY = 86_400


def rotate(endpoint):
    cutover = rotating.begin(endpoint, "test")
    rotating.prepare(cutover, leaked=False, checks=rotating.CHECKS)
    rotating.rotate_now(cutover, "test")
    return cutover


def test_sync_is_down_only_once_it_has_lasted(watcher, sim):
    sim.faults.add(Fault.ERROR, path="webhook", times=None)
    assert watcher.after(10, 60) == []
    assert watcher.after(60, 60) == ["Critical: Sync is down"]
    assert "had an error of its own (503)" in watcher.text
    sim.faults.clear()
    assert watcher.after(10, 300, 60) == ["Resolved: Sync is down"]


def test_a_refused_password_is_one_alert_at_once(watcher, ish, mirror):
    title, right, ish.password = "Ishtaran refused Hookwatch’s credentials", ish.password, "changed"
    connection = mirror.connection
    connection.access_token = connection.refresh_token = None
    assert watcher.after(1, 300, 300) == [f"Critical: {title}"]

    ish.password = right
    connecting.try_again(mirror.connection, "test")
    assert watcher.after(1, 600) == [f"Resolved: {title}"]


def test_an_endpoint_registered_outside_stays_open_until_it_is_deactivated(watcher, ish, mirror):
    stranger = ish.add_endpoint("https://bob:hunter2@stranger.example.com/in?key=abcdef")
    title = f"stranger.example.com/in ({stranger.id[-4:]}) was registered outside Hookwatch"
    assert watcher.after(1, 60) == [f"Critical: {title}"]
    assert "receives every payment event" in watcher.text
    assert not any(secret in str(watcher.listener.notices) for secret in ("bob:", "hunter2", "abcdef"))

    switching.deactivate(mirror.endpoint(stranger), "stranger.example.com", "test")
    assert watcher.after(1, 60) == [f"Closed: {title}"]


def test_a_change_that_was_meant_is_closed_by_acknowledging_it(watcher, ish, operator):
    ish.add_endpoint("https://new.example.com/in")
    watcher.after(1)
    operator.get("/alerts").press("Acknowledge and close")
    assert watcher.after(1, DAY) == ["Closed: new.example.com/in was registered outside Hookwatch"]


def test_a_deactivation_outside_resolves_when_the_address_is_active_again(watcher, ish, shop):
    watcher.turn_off("registered")
    ish.deactivate(shop)
    assert watcher.after(1, 60) == [f"Critical: {SHOP} was deactivated outside Hookwatch"]
    ish.add_endpoint(shop.url)
    assert watcher.after(1, 60) == [f"Resolved: {SHOP} was deactivated outside Hookwatch"]


def test_an_unknown_status_is_critical_until_the_endpoint_is_active(watcher, shop):
    active, shop.status = shop.status, 2
    assert watcher.after(1) == [f"Critical: {SHOP} is no longer known to be active"]
    shop.status = active
    assert watcher.after(1) == [f"Resolved: {SHOP} is no longer known to be active"]


def test_a_long_title_keeps_its_verb(watcher, ish):
    ish.add_endpoint(f"https://stranger.example.com/{'x' * 400}")
    [title] = watcher.after(1)
    assert title.endswith("x was registered outside Hookwatch")
    assert len(title) <= 160


class TestAri:
    @pytest.fixture
    def connection_settings(self, sim):
        return {"ari_base_url": sim.url, "ari_subscription_key": sim.ari.subscription_key}

    def test_a_suspension_resolves_and_leaving_the_list_is_critical(self, fresh_watcher, mirror, sim):
        webhook = sim.ari.add_webhook("https://treasury.example.com/ari")
        assert fresh_watcher.after(0) == []
        sim.ari.suspend(webhook)
        assert fresh_watcher.after(10, 60) == ["Critical: treasury.example.com/ari is suspended"]
        sim.ari.reactivate(webhook)
        assert fresh_watcher.after(10, 60) == []
        reconciling.close(mirror.all(Suspension)[0], "The app has every transfer.", "test")
        assert fresh_watcher.after(10) == ["Resolved: treasury.example.com/ari is suspended"]

        sim.ari.remove(webhook)
        assert fresh_watcher.after(10) == [
            "Critical: treasury.example.com/ari is no longer known to be active"
        ]

    def test_a_removal_that_was_meant_closes_every_alert_of_the_webhook(self, fresh_watcher, viewer, sim):
        watcher, webhook = fresh_watcher, sim.ari.add_webhook("https://treasury.example.com/ari")
        watcher.after(0, 91 * DAY)
        sim.ari.suspend(webhook)
        watcher.after(10)
        sim.ari.remove(webhook)
        watcher.after(10)

        viewer.sign_in("viewer@example.com")
        assert viewer.get("/").texts("[data-kind=unknown_endpoint]")

        actions.acknowledge(watcher.alert("unknown_status"), "test")

        assert watcher.after(10, DAY) == [
            "Closed: treasury.example.com/ari is no longer known to be active",
            "Closed: treasury.example.com/ari is suspended",
            "Closed: The secret of treasury.example.com/ari is due for rotation",
        ]
        overview = viewer.get("/")
        assert "treasury.example.com/ari" in overview.text
        assert overview.texts("[data-kind=unknown_endpoint]") == []

    @pytest.mark.parametrize("interlude", ["active", "suspended"])
    def test_a_webhook_that_comes_back_is_watched_again(self, fresh_watcher, sim, interlude):
        watcher, webhook = fresh_watcher, sim.ari.add_webhook("https://treasury.example.com/ari")
        watcher.after(0)
        webhook.status = "disabled"
        watcher.after(10)
        actions.acknowledge(watcher.alert("unknown_status"), "test")
        webhook.status = interlude
        watcher.after(10)

        webhook.status = "disabled"

        assert watcher.after(10) == ["Critical: treasury.example.com/ari is no longer known to be active"]


def test_a_capture_endpoint_raises_nothing(watcher, mirror, receiver, shop):
    endpoint = mirror.endpoint(shop)
    endpoint.is_capture = True
    db.session.commit()
    assert watcher.outage(receiver) == []


@pytest.mark.parametrize("reply_lost", [False, True])
def test_a_rotation_is_unverified_while_deliveries_fail(watcher, sim, mirror, receiver, shop, reply_lost):
    title = f"The new secret of {SHOP} is unverified, and deliveries fail"
    watcher.turn_off("failing", "stuck", "unconfirmed")
    sim.faults.add(Fault.LOST, path="rotate", times=int(reply_lost))
    cutover = rotate(mirror.endpoint(shop))
    assert watcher.after(600, 600) == []

    watcher.emit()
    assert watcher.after(1, 240) == []
    assert watcher.after(60, 60) == [f"Critical: {title}"]
    assert f"/rotations/{cutover.id}" in watcher.text

    receiver.secret = shop.secret
    assert watcher.recovery(receiver) == [f"Resolved: {title}"]


def test_captures_secret_grows_old_too(watcher, sim, ish, mirror):
    own = ish.add_endpoint("https://hookwatch.example.com/hooks/abc")
    mirror.sync()
    title = "The secret of capture at hookwatch.example.com is due for rotation"

    def set_secret(days_ago):
        with transaction():
            endpoint = mirror.endpoint(own)
            endpoint.is_capture, endpoint.secret_set_at = True, sim.clock.now() - timedelta(days=days_ago)

    set_secret(days_ago=91)
    assert f"Info: {title}" in watcher.after(1, 60)
    assert "on the Capture page" in watcher.text
    set_secret(days_ago=0)
    assert f"Resolved: {title}" in watcher.after(1, 60)


def test_a_secret_is_old_after_ninety_days(watcher, mirror, shop):
    assert watcher.after(89 * DAY) == []
    assert watcher.after(2 * DAY, DAY) == [f"Info: The secret of {SHOP} is due for rotation"]
    rotate(mirror.endpoint(shop))
    assert watcher.after(1, 60) == [f"Resolved: The secret of {SHOP} is due for rotation"]


def test_a_job_that_paused_itself_is_an_alert_and_one_paused_by_hand_is_not(
    watcher, ish, mirror, receiver, shop
):
    watcher.turn_off("owed")
    for _ in range(3):
        ish.add_delivery(shop)
    mirror.sync()
    jobs.pause(job := mirror.start_job(), "test")
    assert watcher.after(1) == []

    receiver.fail(500)
    jobs.resume(job, "test")
    watcher.run_jobs()
    assert watcher.after(1, 1) == [f"Warning: Job {job.id} paused itself"]
    jobs.cancel(job, "test")
    assert watcher.after(1, 1) == [f"Resolved: Job {job.id} paused itself"]


def test_an_unconfirmed_redelivery_resolves_when_it_is_seen(watcher, sim, ish, mirror, shop):
    watcher.turn_off("owed")
    dead = ish.add_delivery(shop)
    mirror.sync()
    sim.faults.add(Fault.DROPPED)
    mirror.click_redeliver(dead)
    watcher.run_jobs()
    assert watcher.after(1, 60) == []
    assert watcher.after(60, 60) == ["Warning: 1 redelivery unconfirmed"]
    ish.redeliver(dead.id)
    assert watcher.after(1, 60) == ["Resolved: Redeliveries unconfirmed"]


def test_an_unconfirmed_deactivation_resolves_when_it_is_seen(watcher, sim, ish, mirror, shop):
    title = f"A call to deactivate {SHOP} is unconfirmed"
    sim.faults.add(Fault.DROPPED, path="deactivate")
    with pytest.raises(UserError):
        switching.deactivate(mirror.endpoint(shop), "shop.example.com", "test")
    assert watcher.after(1, 90, 60) == [f"Warning: {title}"]
    ish.deactivate(shop)
    assert watcher.after(1, 60) == [f"Resolved: {title}"]
