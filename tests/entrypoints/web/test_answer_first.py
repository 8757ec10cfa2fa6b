"""The pages of endpoints, dead letters and deliveries say what matters, and say it once."""

from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.monitoring.incidents import periodic_tasks as incident_tasks
from dashboard.simulator.ishtaran.deliveries import Status


@pytest.fixture
def outage(sim, ish, mirror, shop, receiver):
    """Many successes, and then three events that keep failing."""
    for _ in range(27):
        ish.add_delivery(shop, status=Status.DELIVERED)
    sim.advance(60)
    receiver.fail(503)
    for _ in range(3):
        ish.emit()
        sim.advance(600)
    mirror.sync()
    incident_tasks.run_all()


@pytest.fixture
def backlog(ish, mirror, shop):
    """Two dead letters that can be redelivered, and three of an inactive endpoint."""
    old = ish.add_endpoint("https://old.example.com/hooks")
    for endpoint in (shop, shop, old, old, old):
        ish.add_delivery(endpoint)
    ish.deactivate(old)
    mirror.sync()


def test_a_failing_endpoint_shows_nothing_that_reads_as_fine(outage, shop, viewer):
    page = viewer.get(f"/endpoints/{shop.id}")
    assert page.texts("#failing strong")[0] == "Deliveries to this endpoint are failing."
    assert "Active" not in page.text

    for url, figures in {"/": "tr.down", "/endpoints": "tr.down", page.url: ".key-figures"}.items():
        shown = viewer.get(url)
        assert shown.texts(f"{figures} .count.bad") == ["3 retrying", "90%"]
        assert not shown.soup.select("main .badge.good, main .zero")
        assert "0" not in shown.texts(".figures strong")


def test_retrying_deliveries_are_counted_beside_the_dead_letters_and_lead_to_their_incident(outage, viewer):
    page = viewer.get("/dead-letters")

    assert not page.soup.select("#causes, .all-clear")
    assert len(page.follow("3 retrying").texts("tbody tr")) == 3
    assert page.follow("see the incident").url == "/incidents/1"


def test_dead_letters_have_one_primary_action_and_a_menu_of_the_others(backlog, operator):
    page = operator.get("/dead-letters")

    assert page.texts("#live .button.primary") == ["Redeliver 2 dead letters…"]
    assert page.texts("#more-actions .action") == ["Replay 3 dead letters…", "Dismiss 5 dead letters…"]
    assert page.texts("#causes button") == []


def test_an_inactive_endpoints_reason_is_given_once(backlog, viewer):
    page = viewer.get("/dead-letters")

    assert page.text.count("cannot be redelivered") == 1
    assert "old.example.com" in page.texts("[data-obstacle]")[0]
    assert page.texts("tbody .badge").count("Inactive") == 3


def test_the_cause_in_view_is_one_that_still_fails(sim, ish, mirror, shop, viewer):
    for status in (Status.DEAD_LETTER, Status.DEAD_LETTER, Status.DELIVERED):
        ish.add_delivery(shop, status=status, event_type="refund.executed")
        sim.advance(60)
    ish.add_delivery(ish.add_endpoint("https://down.example.com/hooks"))
    mirror.sync()

    [line] = viewer.get("/dead-letters").texts("#causes summary")
    assert line.endswith("down.example.com/hooks Still failing and 1 more cause")


def test_deliveries_show_the_next_retry_and_say_when_it_is_late(sim, ish, mirror, shop, viewer):
    ish.add_delivery(shop, status=Status.RETRYING).next_attempt_at = clock.now() + timedelta(seconds=290)
    ish.add_delivery(shop)
    mirror.sync()
    assert viewer.get("/deliveries").texts(".next-retry") == ["Next retry in 4 min"]

    sim.advance(480)

    assert viewer.get("/deliveries").texts(".next-retry") == ["Retry was due 3 min ago"]


def test_the_only_connection_is_named_by_the_status_bar_and_by_no_badge(outage, mirror, viewer):
    for url in ("/", "/endpoints", "/incidents", "/incidents/1"):
        page = viewer.get(url)
        assert mirror.connection.name not in page.texts(".tag")
        assert mirror.connection.name in page.texts("#status strong")


def test_the_total_of_dead_letters_names_only_its_largest_shares(ish, mirror, viewer):
    for number in range(7):
        endpoint = ish.add_endpoint(f"https://app{number}.example.com/hooks")
        for _ in range(1 + number // 6):
            ish.add_delivery(endpoint)
    mirror.sync()

    [row] = viewer.get("/").texts("[data-kind=owed] .muted")
    assert "them. 2 at app6.example.com" in row
    assert row.endswith("and 2 more endpoints")
