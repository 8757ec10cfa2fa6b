"""What `deliveries` and `dead-letters` say of the rows that they leave out."""

import pytest

from dashboard.mirror.connections import actions as connections
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.mirror.connections.queries import named
from dashboard.operations import connecting


@pytest.fixture
def connection_settings():
    return {}


@pytest.fixture
def dead(mirror, sim, ish, shop):
    details = {"account": ish.organization_id, "username": ish.email, "password": ish.password}
    connecting.connect(ConnectionDetails("ishtaran", base_url=sim.url, **details), "test")
    made = ish.add_delivery(shop)
    mirror.sync()
    return made


@pytest.mark.parametrize("command", ["deliveries", "dead-letters"])
def test_an_archived_connection_is_listed_only_by_name_and_with_a_warning(hookwatch, dead, command):
    connections.archive(named("Ishtaran"), "test")

    unnamed, chosen = hookwatch(command, "--json"), hookwatch(command, "--json", "--connection", "Ishtaran")

    assert (unnamed.out, unnamed.error) == ("", "Every connection is archived.\n")
    assert dead.id in chosen.out
    assert chosen.error == "Ishtaran is archived. This is its history, and not its present state.\n"


def test_a_search_that_lists_nothing_says_why(hookwatch, dead):
    assert (
        "other filters hide it" in hookwatch("deliveries", "--search", dead.id, "--status", "delivered").error
    )
    assert "no captured event holds it" in hookwatch("dead-letters", "--search", "ORD-2026-77").error
    assert hookwatch("dead-letters", "--search", dead.id).error == ""
