"""A payment's own id, in the lists that know only deliveries."""

import pytest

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
def test_it_leads_to_the_delivery_its_story_and_its_payment(operator, missed, withdrawal, path):
    page = operator.get(path, query_string={"q": f"WithdrawalId: {withdrawal}"})

    assert page.texts("#captured h2") == ["This id is in 1 captured event"]
    assert f"Probably did not arrive shop.example.com/hooks {missed.id}" in page.texts("#captured li")[0]
    assert page.follow("See its events").texts(".event-type") == ["withdrawal.requested"]
    assert page.follow("See what each endpoint got").url == f"/payments/{withdrawal}"


def test_a_mere_candidate_is_no_row_and_no_part_of_a_bulk_action(
    app, ish, receiver, capture, catch_up, operator
):
    receiver.fail_after(1)
    withdrawal, _ = (ish.emit("withdrawal.requested")[0].event.payload["WithdrawalId"] for _ in range(2))
    catch_up(6 * 3600)
    script = Script(app, "operator")
    assert [row["match"] for row in script.get("/api/v1/dead-letters").json["items"]] == ["none"]

    page = operator.get(f"/dead-letters?q={withdrawal}")

    assert page.texts("tbody tr") == []
    assert page.texts("#toolbar button") == []
    assert script.post("/api/v1/redeliveries", {"filter": {"q": withdrawal}}).status_code == 404
    reply = script.get(f"/api/v1/dead-letters?q={withdrawal}").json
    assert (reply["items"], reply["warnings"]) == (
        [],
        ["This id is in 1 captured event. Search the events for it."],
    )


def test_a_viewer_finds_an_event_by_its_own_id(viewer, ish, capture, missed):
    [own] = ish.deliveries(capture)

    assert viewer.get(f"/events?q={own.id.upper()}").texts(".event-type") == ["withdrawal.requested"]


def test_an_id_that_capture_lacks_says_since_when_it_has_been_on(operator, missed):
    [notice] = operator.get("/go?q=ORD-2026-77").texts("#not-captured")

    assert "Capture was turned on for Ishtaran at" in notice
    assert "Capture is off for ARi." in notice


def test_events_say_where_an_id_is_when_a_filter_hides_it(operator, missed, withdrawal):
    for filters, reason in {
        "connection=ARi": "another connection",
        "eventType=refund.*": "other filters",
    }.items():
        page = operator.get(f"/events?q={withdrawal}&{filters}")
        assert reason in page.texts(".empty")[0]
        assert page.follow("See its events").texts(".event-type") == ["withdrawal.requested"]
    assert operator.get(f"/go?q={withdrawal}&connection=ARi").texts("#grid .event-type") == [
        "withdrawal.requested"
    ]
    assert (
        operator.get(f"/events?q={missed.id}").follow("Open the delivery").url == f"/deliveries/{missed.id}"
    )


def test_a_mistyped_event_type_is_a_message_beside_what_was_typed(operator, missed):
    page = operator.get("/events?eventType=withdrawal.*,with*")

    assert "neither an event type nor a family" in page.texts("#filter-mistake")[0]
    assert (page.soup.select_one("[name=eventType]")["value"], page.texts("tbody tr")) == (
        "withdrawal.*, with*",
        [],
    )


def test_an_archived_connections_events_are_listed_only_by_name(app, operator, withdrawal):
    connection = named("Ishtaran")
    with transaction():
        connection.from_settings = False
    connections.archive(connection, "test")
    script = Script(app, "operator")

    assert operator.get("/events").texts("tbody tr") == script.get("/api/v1/events").json["items"] == []
    assert withdrawal not in script.get("/events.csv").text
    assert "That connection is archived." in operator.get(f"/events?q={withdrawal}").text
    for page in (operator.get("/events?connection=Ishtaran"), operator.get(f"/go?q={withdrawal}")):
        assert page.texts("tbody .event-type") == ["withdrawal.requested"]
        assert "Ishtaran is archived" in page.text
    assert "is archived" in script.get("/api/v1/events?connection=Ishtaran").json["warnings"][0]
