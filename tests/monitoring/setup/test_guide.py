"""The first run: from an empty installation to a connection, a tested channel and capture."""

import pytest

from dashboard.audit.models import Entry
from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import channels, queries
from dashboard.operations.capture import actions as captures
from dashboard.simulator import Fault
from tests.support.listeners import Listener


@pytest.fixture
def listener():
    with Listener() as listening:
        yield listening


@pytest.fixture
def connection_settings(sim, connection_settings):
    return connection_settings | {"capture_url": sim.url}


def states(visitor):
    return [step["class"][0] for step in visitor.get("/setup").soup.select(".checklist > li")]


def add_tested_channel(listener):
    channels.send_test(channels.add(channels.ChannelDetails(listener.url), "test"), "test")


class TestAnEmptyInstallation:
    @pytest.fixture
    def connection_settings(self, sim):
        return {"capture_url": sim.url}

    def test_each_step_leads_to_the_next_until_none_is_left(self, admin, sim, ish, listener):
        form = admin.get("/")
        assert "Step 1 of 3" in form.text
        credentials = {"account": ish.organization_id, "username": ish.email, "password": ish.password}
        guide = form.press("Test and connect", base_url=sim.url, **credentials)
        assert guide.texts("#left") == ["2 setup steps are left."]

        guide = guide.follow("Add a channel").press("Add the channel", url=listener.url)
        assert guide.texts("#left") == ["2 setup steps are left."]
        assert guide.texts(".button.primary:not(dialog *)") == ["Send a test"]
        guide = guide.press("Send a test")
        assert guide.texts("#left") == ["1 setup step is left."]

        guide = guide.follow("Turn capture on…").press("Turn capture on for Ishtaran")
        assert guide.texts("#left") == ["No setup step is left."]
        assert guide.follow("Go to the overview").texts("#setup") == []

    def test_choosing_another_provider_stays_in_the_guide(self, admin):
        assert "Step 1 of 3" in admin.get("/").follow("ARi").text

    def test_the_connection_cannot_be_skipped(self, admin):
        assert "Skip this step" not in admin.get("/setup").buttons
        assert "cannot skip" in admin.post("/setup/skip", step="connection").text
        assert states(admin) == ["current", "left", "left"]


def test_other_roles_see_what_is_left_and_whom_to_ask(mirror, admin, operator):
    guide = operator.get("/").follow("See what is left")

    assert guide.texts("#admins") == ["Only an admin can do these steps. The admins are: admin@example.com."]
    assert guide.buttons == []


def test_the_overview_says_that_nobody_is_told_until_a_channel_has_worked(mirror, admin, listener):
    channel = channels.add(channels.ChannelDetails(listener.url), "test")
    assert "nobody is told" in admin.get("/").texts("#setup")[0]

    channels.send_test(channel, "test")
    assert "nobody is told" not in admin.get("/").texts("#setup")[0]


def test_a_test_that_fails_leaves_the_step_to_do(mirror, admin):
    with Listener() as gone:
        channels.add(channels.ChannelDetails(gone.url), "test")

    assert "did not reach" in admin.get("/setup").press("Send a test").refusal
    assert states(admin) == ["done", "current", "left"]


def test_a_step_comes_back_when_what_it_made_is_gone(mirror, admin, listener):
    add_tested_channel(listener)
    captures.turn_on(mirror.connection, [], "test")
    assert states(admin) == ["done", "done", "done"]

    channels.remove(queries.channels()[0], "test")
    assert states(admin) == ["done", "current", "done"]


def test_a_capture_whose_reply_was_lost_is_not_done(mirror, admin, sim, listener):
    add_tested_channel(listener)
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    page = admin.get("/setup").follow("Turn capture on…").press("Turn capture on for Ishtaran")

    assert page.url.startswith("/capture")
    assert states(admin) == ["done", "done", "current"]


def test_a_watch_only_connection_is_not_asked_for_capture(mirror, admin, listener):
    add_tested_channel(listener)
    with transaction():
        mirror.connection.watch_only = True

    assert states(admin) == ["done", "done", "impossible"]
    assert admin.get("/").texts("#setup") == []


def test_a_skip_is_recorded_once_and_can_be_undone(mirror, admin):
    old_tab = admin.get("/setup")
    old_tab.press("Skip this step")
    guide = old_tab.press("Skip this step")
    assert states(admin) == ["done", "skipped", "current"]
    assert "admin@example.com skipped this step" in guide.text
    assert len(mirror.all(Entry, action="setup.skip")) == 1

    guide = guide.press("Skip this step")
    assert admin.get("/").texts("#setup") == []

    guide.press("Undo")
    assert states(admin) == ["done", "current", "skipped"]


def test_a_skipped_step_that_is_then_done_counts_as_done(mirror, admin, listener):
    admin.get("/setup").press("Skip this step")
    add_tested_channel(listener)

    assert states(admin) == ["done", "done", "current"]


def test_an_old_tab_cannot_skip_a_step_that_is_done(mirror, admin, listener):
    old_tab = admin.get("/setup")
    add_tested_channel(listener)

    assert old_tab.press("Skip this step").refusal == "That step is already done."
    assert mirror.all(Entry, action="setup.skip") == []


def test_the_demo_has_no_reminder(app, mirror, admin, monkeypatch):
    assert admin.get("/settings").texts("#setup")
    monkeypatch.setitem(app.config, "SIMULATOR_URL", "http://127.0.0.1:1")

    assert admin.get("/settings").texts("#setup") == []
