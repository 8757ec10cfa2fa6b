"""Each page says what to do next, in words that fit the state that it is in."""

import pytest

from dashboard.core.database import db
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import actions as connections
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.monitoring.alerts import evaluation
from dashboard.operations import connecting
from dashboard.simulator.ishtaran.deliveries import Status

TIME_OUT = "The request was canceled due to the configured HttpClient.Timeout of 10 seconds elapsing."


@pytest.fixture
def suspended(mirror, sim, shop):
    """An endpoint of a second connection."""
    connecting.connect(ConnectionDetails("ari", base_url=sim.url, password=sim.ari.subscription_key), "test")
    sim.ari.suspend(webhook := sim.ari.add_webhook())
    mirror.sync()
    return webhook


@pytest.mark.parametrize("connection_settings", [{}], ids=["no connection"])
def test_with_no_connection_every_list_asks_for_one(admin):
    for path in ("/endpoints", "/deliveries", "/dead-letters", "/events", "/alerts", "/sync", "/capture"):
        assert admin.get(path).texts(".empty a") == ["Add a connection"], path


def test_the_countdown_is_to_the_next_dead_letter_once_one_is_owed(mirror, viewer, sim, ish, shop, receiver):
    receiver.fail(503)
    ish.emit()
    ish.emit()
    sim.settle()
    for which in ("first", "next"):
        mirror.sync()
        for path in ("/", f"/endpoints/{shop.id}"):
            assert f"will give up on the {which} in" in viewer.get(path).text
        ish.add_delivery(shop)


def test_a_refused_password_leads_to_changing_it_and_not_to_syncing(mirror, admin, ish):
    ish.password = "changed"
    mirror.sync()

    page = admin.get("/sync")
    assert page.texts("main .primary") == ["Change the credentials"]
    assert "Ishtaran cannot be synced: the sign-in was refused" in page.press("Sync now").text
    assert "refused the email and password" in page.follow("Change the credentials").text


def test_the_preview_warns_of_time_outs_as_far_as_they_were_seen(mirror, operator, ish, shop):
    def preview():
        mirror.sync()
        return operator.get(f"/jobs/{mirror.preview().id}")

    ish.add_delivery(shop)
    assert preview().texts("#time-outs:not(.warn)")[0].startswith("No time-out was seen")
    ish.add_delivery(shop, last_error=TIME_OUT)
    assert preview().texts("#time-outs.warn")[0].startswith("1 of these 2 timed out")


def test_the_preview_says_above_its_button_that_something_is_left_out(mirror, operator, ish, shop):
    retired = ish.add_endpoint("https://old.example.com/hooks")
    ish.add_delivery(shop)
    ish.add_delivery(retired)
    ish.deactivate(retired)
    mirror.sync()

    page = operator.get(f"/jobs/{mirror.preview().id}")
    assert page.texts("form [href='#left-out']") == ["See what is left out, and why"]


def test_a_long_error_comes_after_the_decision_and_is_folded_in_the_timeline(mirror, operator, ish, shop):
    error = "Boom. " * 100 + "The end."
    dead = ish.add_delivery(shop, last_error=error)
    mirror.sync()

    page = operator.get(f"/deliveries/{dead.id}")
    assert page.texts("#chain ~ #last-error pre") == page.texts("#timeline details pre") == [error]


def test_a_refresh_of_the_status_line_keeps_another_connections_alert(viewer, shop, suspended):
    evaluation.evaluate()

    page = viewer.get(f"/endpoints/{shop.id}")
    refreshed = viewer.refresh(page.soup.select_one("#status")["data-live"])
    assert page.texts("[data-open-alerts]") == refreshed.texts("[data-open-alerts]") == ["1 open alert"]
    assert refreshed.texts("strong") == ["Ishtaran"]


def test_a_suspension_without_capture_does_not_speak_of_a_list(viewer, suspended):
    page = viewer.get(f"/endpoints/{suspended.id}").follow("What it missed")
    assert "Capture was off" in page.text
    assert page.texts("#caveat") == []


def test_a_connection_that_turns_watch_only_offers_no_button_that_would_be_refused(
    mirror, operator, ish, shop, receiver
):
    for _ in range(3):
        ish.add_delivery(shop)
    receiver.fail(503)
    mirror.sync()
    preview, job = mirror.preview(), mirror.start_job()
    mirror.run_jobs()
    mirror.run_jobs()
    checklist = operator.get(f"/endpoints/{shop.id}").press("Rotate secret")
    mirror.connection.watch_only = True
    db.session.commit()

    paused, unrotated = operator.get(f"/jobs/{job.id}"), operator.get(checklist.url)
    assert paused.buttons == ["Export CSV", "Cancel the rest"]
    assert unrotated.buttons == ["Not now"]
    assert all("is watch-only" in page.texts("#read-only")[0] for page in (paused, unrotated))
    assert operator.get(f"/jobs/{preview.id}").main.select("[name=per_second]") == []


def test_a_new_secret_can_still_be_stored_once_the_connection_is_watch_only(mirror, operator, shop):
    mirror.sync()
    checklist = operator.get(f"/endpoints/{shop.id}").press("Rotate secret")
    checklist.press("Rotate now", check=["store", "deploy"])
    mirror.connection.watch_only = True
    db.session.commit()

    page = operator.get(checklist.url)
    assert shop.secret in page.text
    assert "I have stored it" in page.buttons
    assert "Rotate again" not in page.buttons


def test_an_archived_connection_promises_no_sync_and_no_alert(mirror, admin, shop):
    mirror.sync()
    before = admin.get("/?connection=Ishtaran")
    connection = mirror.connection
    with transaction():
        connection.from_settings = False
    connections.archive(connection, "test")

    for path in ("/", "/sync"):
        assert "Sync now" not in admin.get(f"{path}?connection=Ishtaran").buttons
    assert "Ishtaran is archived, so it cannot be synced" in before.press("Sync now").text
    assert "Ishtaran is archived" in admin.get("/alerts?connection=Ishtaran").texts(".empty")[0]


def test_an_archived_connection_counts_down_to_nothing(mirror, admin, ish, shop):
    ish.add_delivery(shop, status=Status.RETRYING)
    mirror.sync()
    assert admin.get(f"/endpoints/{shop.id}").texts("#countdown")
    connection = mirror.connection
    with transaction():
        connection.from_settings = False

    connections.archive(connection, "test")

    page = admin.get(f"/endpoints/{shop.id}")
    assert (page.status, page.texts("#countdown")) == (200, [])


def test_registering_with_no_connection_chosen_offers_each(operator, sim):
    connecting.connect(ConnectionDetails("ari", base_url=sim.url, password=sim.ari.subscription_key), "test")
    assert operator.get("/endpoints/new").buttons.count("Register an endpoint") == 2
