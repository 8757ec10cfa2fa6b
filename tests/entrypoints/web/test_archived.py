"""An archived connection's rows are history: they are listed only when they are asked for, with a warning."""

import pytest

from dashboard.core.database import db
from dashboard.mirror.connections import actions as connections
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.operations import connecting
from dashboard.simulator import SimClock, Simulator
from tests.support.visitor import Script

WARNING = "Old is archived. This is its history, and not its present state."
LISTS = ("deliveries", "dead-letters", "endpoints")


@pytest.fixture
def old(mirror, ish, shop):
    """A dead letter of the connection "Old", which is archived."""
    dead = ish.add_delivery(shop)
    mirror.sync()
    connection = mirror.connection
    connection.name, connection.from_settings = "Old", False
    db.session.commit()
    connections.archive(connection, "test")
    return dead


@pytest.fixture
def successor(old):
    """A provider that gives the same ids in the same order, connected as "New"."""
    with Simulator(clock=SimClock(speed=0)) as other:
        ish = other.ishtaran
        details = {"account": ish.organization_id, "username": ish.email, "password": ish.password}
        connecting.connect(ConnectionDetails("ishtaran", name="New", base_url=other.url, **details), "test")
        yield ish


@pytest.fixture
def current(mirror, successor):
    """A dead letter of "New", with the same id as the old one."""
    dead = successor.add_delivery(successor.add_endpoint("https://shop.example.com/hooks"))
    mirror.sync()
    return dead


def test_all_connections_leaves_its_rows_out(app, viewer, shop, current):
    script = Script(app, "viewer")

    for name in LISTS:
        assert [row["connection"] for row in script.get(f"/api/v1/{name}").json["items"]] == ["New"]
        assert '"Old"' not in script.get(f"/{name}.csv").text
    for query in ("", f"?endpoint={shop.id}", f"?q={current.id}"):
        assert viewer.get(f"/deliveries{query}").texts("#total") == ["1 delivery on New"]
        assert viewer.get(f"/dead-letters{query}").texts("#total") == ["1 dead letter on New"]


def test_naming_it_lists_it_with_a_warning(app, viewer, old, current):
    script = Script(app, "viewer")

    for name in LISTS:
        reply = script.get(f"/api/v1/{name}?connection=Old").json
        assert ([row["connection"] for row in reply["items"]], reply["warnings"]) == (["Old"], [WARNING])
        assert script.get(f"/{name}.csv?connection=Old").headers["Hookwatch-Sync"] == "incomplete"
    for name in ("deliveries", "dead-letters"):
        page = viewer.get(f"/{name}?connection=Old")
        assert (page.texts("tbody .id code"), page.texts("#live .notice.warn")) == ([old.id], [WARNING])


def test_naming_its_endpoint_lists_it_with_a_warning(app, mirror, viewer, shop, old, successor):
    mirror.sync()
    script, query = Script(app, "viewer"), f"endpoint={shop.id}"

    page = viewer.get(f"/deliveries?{query}")

    assert (page.texts("tbody .id code"), page.texts("#live .notice.warn")) == ([old.id], [WARNING])
    assert script.get(f"/api/v1/deliveries?{query}").json["warnings"] == [WARNING]
    assert script.get(f"/deliveries.csv?{query}").headers["Hookwatch-Sync"] == "incomplete"


def test_a_link_to_its_delivery_still_opens(app, viewer, old, successor):
    for url in (f"/deliveries/{old.id}", f"/deliveries/{old.id}?connection=New", f"/go?q={old.id}"):
        page = viewer.get(url)
        assert page.texts("#archived") == ["Old is archived. This is how the delivery was last seen."]
    assert Script(app, "viewer").get(f"/api/v1/deliveries/{old.id}").json["warnings"] == [WARNING]
    assert "It is on Old, which is archived." in viewer.get(f"/deliveries?q={old.id}").text


def test_an_id_that_both_hold_opens_the_live_one_but_no_form_guesses(mirror, operator, old, current):
    assert old.id == current.id
    for url in (f"/deliveries/{old.id}", f"/go?q={old.id}"):
        assert operator.get(url).texts(".crumbs") == ["Deliveries / New"]

    assert "Choose the connection" in operator.post(f"/dead-letters/{old.id}/redeliver").text


def test_with_every_connection_archived_an_empty_list_is_no_all_clear(app, viewer, old):
    page = viewer.get("/deliveries")

    assert "Every connection is archived" in page.text
    assert page.follow("Old").texts("tbody .id code") == [old.id]
    reply = Script(app, "viewer").get("/api/v1/dead-letters").json
    assert (reply["items"], reply["warnings"]) == ([], ["Every connection is archived."])
