"""A payment's own id, in the lists that know only deliveries."""

import pytest

from dashboard.core.errors import NotFound
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import actions as connections
from dashboard.mirror.connections.queries import named
from tests.support.visitor import Script

AMOUNT = "1234.100000000000000001"


@pytest.fixture
def missed(ish, receiver, capture, catch_up):
    """The shop's delivery of an event that it never got."""
    receiver.fail(503)
    delivery, _ = ish.emit("withdrawal.requested", Amount=AMOUNT)
    catch_up(6 * 3600)
    return delivery


@pytest.fixture
def withdrawal(missed):
    return missed.event.payload["WithdrawalId"]


@pytest.mark.parametrize("path", ["/deliveries", "/dead-letters"])
def test_it_leads_to_the_delivery_and_shows_a_viewer_no_payload(viewer, missed, withdrawal, path):
    page = viewer.get(path, query_string={"q": f"WithdrawalId: {withdrawal}"})

    assert page.texts("#captured h2") == ["This id is in 1 captured event"]
    assert f"Probably missed it shop.example.com/hooks {missed.id}" in page.texts("#captured li")[0]
    assert " matches" not in page.text
    assert AMOUNT not in page.html
    assert missed.event.payload["AccountId"] not in page.html
    assert page.follow("See its story").texts(".event-type") == ["withdrawal.requested"]


def test_an_inferred_delivery_is_no_part_of_a_bulk_action(app, mirror, operator, withdrawal):
    page = operator.get(f"/dead-letters?q={withdrawal}")

    assert page.texts("tbody tr") == []
    assert page.texts("#toolbar button") == []
    with pytest.raises(NotFound):
        mirror.preview(q=withdrawal)
    reply = Script(app, "viewer").get(f"/api/v1/dead-letters?q={withdrawal}").json
    assert (reply["items"], reply["warnings"]) == (
        [],
        ["This id is in 1 captured event. Search the events for it."],
    )


def test_an_id_that_capture_lacks_says_since_when_it_has_been_on(viewer, missed):
    [notice] = viewer.get("/go?q=ORD-2026-77").texts("#not-captured")

    assert "Capture was turned on for Ishtaran at" in notice
    assert "Capture is off for ARi." in notice


def test_events_say_where_an_id_is_when_a_filter_hides_it(viewer, missed, withdrawal):
    for filters, reason in {
        "connection=ARi": "another connection",
        "eventType=refund.*": "other filters",
    }.items():
        page = viewer.get(f"/events?q={withdrawal}&{filters}")
        assert reason in page.texts(".empty")[0]
        assert page.follow("See its story").texts(".event-type") == ["withdrawal.requested"]
    assert viewer.get(f"/go?q={withdrawal}&connection=ARi").texts(".event-type") == ["withdrawal.requested"]
    assert viewer.get(f"/events?q={missed.id}").follow("Open the delivery").url == f"/deliveries/{missed.id}"


def test_a_mistyped_event_type_is_a_message_beside_what_was_typed(viewer, missed):
    page = viewer.get("/events?eventType=withdrawal.*,with*")

    assert "neither an event type nor a family" in page.texts("#filter-mistake")[0]
    assert (page.soup.select_one("[name=eventType]")["value"], page.texts("tbody tr")) == (
        "withdrawal.*, with*",
        [],
    )


def test_an_archived_connections_events_are_listed_only_by_name(app, viewer, withdrawal):
    connection = named("Ishtaran")
    with transaction():
        connection.from_settings = False
    connections.archive(connection, "test")
    script = Script(app, "operator")

    assert viewer.get("/events").texts("tbody tr") == script.get("/api/v1/events").json["items"] == []
    assert withdrawal not in script.get("/events.csv").text
    assert "That connection is archived." in viewer.get(f"/events?q={withdrawal}").text
    for page in (viewer.get("/events?connection=Ishtaran"), viewer.get(f"/go?q={withdrawal}")):
        assert page.texts(".event-type") == ["withdrawal.requested"]
        assert "Ishtaran is archived" in page.text
    assert "is archived" in script.get("/api/v1/events?connection=Ishtaran").json["warnings"][0]
