"""The main menu, and Settings."""

import pytest

from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import channels
from dashboard.monitoring.alerts.channel_models import FAILURES_SHOWN
from dashboard.operations.capture import actions as captures
from tests.support.visitor import Visitor

IN_VIEW = ".links:not(.foot) > a, .section > a"
TROUBLED = ".links a:has(.trouble)"


@pytest.fixture
def connection_settings(sim, connection_settings):
    return connection_settings | {"capture_url": sim.url}


def troubled(visitor, path):
    return [each.removesuffix(" Needs attention") for each in visitor.get(path).texts(TROUBLED)]


def test_seven_items_are_in_view(mirror, admin):
    page = admin.get("/")

    assert len(page.texts(IN_VIEW)) == 7
    assert page.texts(".links.foot a") == ["Manual", "Settings"]
    assert page.texts(".section details[open]") == []


@pytest.mark.parametrize("role", ["viewer", "admin"])
def test_every_item_opens_for_whoever_is_shown_it_and_is_then_the_current_one(app, mirror, role):
    visitor = Visitor.signed_in(app, role)
    links = [link for path in ("/", "/settings") for link in visitor.get(path).soup.select(".links a")]

    for path in {link["href"] for link in links}:
        page = visitor.get(path)
        current = page.soup.select(".links a[aria-current]:not(details:not([open]) *)")
        assert (page.status, [each["href"] for each in current]) == (200, [path])


def test_settings_lists_what_the_role_may_open(mirror, viewer, admin):
    assert viewer.get("/settings").texts(".tiles a") == ["Sync", "Capture", "Your account", "Audit log"]
    assert {"Connections", "Alert channels", "Users"} < set(admin.get("/settings").texts(".tiles a"))


def test_a_page_below_an_item_marks_that_item(mirror, admin, shop):
    mirror.sync()
    owners = {f"/endpoints/{shop.id}/details": "Endpoints", "/alerts/channels/new": "Alert channels"}

    for path, label in owners.items():
        assert admin.get(path).texts(".links [aria-current]") == [label]


def test_refused_credentials_show_outside_settings(mirror, admin, viewer, ish):
    mirror.sync()
    assert troubled(admin, "/deliveries") == []

    ish.password = "changed"
    ish.expire_tokens()
    ish.revoke_refresh_tokens()
    mirror.sync()

    assert troubled(viewer, "/deliveries") == troubled(viewer, "/navigation?view=jobs.index") == ["Settings"]
    assert troubled(admin, "/users") == ["Settings", "Connections", "Sync"]


def test_so_does_a_capture_that_refuses_requests(app, mirror, viewer):
    capture = captures.turn_on(mirror.connection, [], "test")
    mirror.sync()
    assert troubled(viewer, "/deliveries") == []

    Visitor(app).send("POST", f"/hooks/{capture.token}", data="{}")

    assert troubled(viewer, "/deliveries") == ["Settings"]
    assert viewer.get("/settings").texts(".tiles p:has(.badge) a") == ["Capture"]


def test_a_failing_channel_marks_settings_only_for_those_who_can_open_it(mirror, admin, viewer):
    mirror.sync()
    channel = channels.add(channels.ChannelDetails("json://127.0.0.1:9"), "test")
    with transaction():
        channel.failures = FAILURES_SHOWN

    assert troubled(admin, "/settings") == ["Settings", "Alert channels"]
    assert troubled(viewer, "/deliveries") == []
    assert "1 channel failing" in viewer.get("/deliveries").texts("#status a")
