"""The overview lists every endpoint that is in trouble, and links to most of the others."""

import pytest

from dashboard.simulator.ishtaran.deliveries import Status


@pytest.fixture
def add(sim, ish):
    def add_endpoints(name, count, *statuses):
        added = [ish.add_endpoint(f"https://{name}{number}.example.com/hooks") for number in range(count)]
        for status in (*statuses, Status.DELIVERED):
            for endpoint in added:
                ish.add_delivery(endpoint, status=status)
            sim.advance(1)
        return added

    return add_endpoints


def listed(page):
    return [name.split(".")[0].rstrip("0123456789") for name in page.texts("tr[id^=endpoint-] a[data-opens]")]


def test_no_endpoint_in_trouble_is_left_out(add, ish, mirror, viewer):
    add("well", 11)
    add("dead", 1, Status.DEAD_LETTER)
    add("retrying", 11, Status.RETRYING)
    [down] = add("down", 1)
    ish.add_delivery(down, status=Status.RETRYING)
    ish.add_delivery(down, status=Status.RETRYING)
    mirror.sync()

    overview, in_order = viewer.get("/"), ["down", *["retrying"] * 11, "dead", *["well"] * 11]

    assert listed(overview) == in_order[:-2]
    assert listed(overview.follow("2 more endpoints")) == in_order


def test_the_link_says_how_many_of_the_rest_have_dead_letters(add, mirror, viewer):
    add("dead", 12, Status.DEAD_LETTER)
    add("well", 1)
    mirror.sync()

    overview = viewer.get("/")

    assert listed(overview) == ["dead"] * 10
    assert "3 more endpoints · 2 have unresolved dead letters" in overview.text


def test_an_inactive_endpoint_is_listed_only_while_it_has_dead_letters(add, ish, mirror, viewer):
    for endpoint in (*add("gone", 1), *add("dead", 1, Status.DEAD_LETTER)):
        ish.deactivate(endpoint)
    add("well", 1)
    mirror.sync()

    overview = viewer.get("/")

    assert listed(overview) == ["dead", "well"]
    assert listed(overview.follow("1 more endpoint")) == ["dead", "well", "gone"]
