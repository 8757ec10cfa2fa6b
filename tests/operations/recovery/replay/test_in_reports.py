"""An event that reached the app some other way is recovered in the report, and no longer lost."""

import pytest

from dashboard.core import clock
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import arrivals, outcome_tallies
from tests.support.mirror import ACTOR
from tests.support.recount import assert_counts_equal_a_recount


def outcomes(mirror, remote):
    assert_counts_equal_a_recount(mirror)
    endpoint = mirror.endpoint(remote)
    return +outcome_tallies.totals([endpoint])[endpoint.id].outcomes


@pytest.mark.engines("sqlite", "postgresql")
def test_replayed_dead_letters_and_cancelled_deliveries_are_recovered(
    ish, shop, mirror, receiver, emit, outage, add_endpoint, catch_up, replay
):
    outage(1)
    receiver.fail(503)
    emit(2)
    new = add_endpoint()
    ish.deactivate(shop)
    catch_up()
    assert outcomes(mirror, shop) == {"unresolved": 1, "cancelled": 2}
    replay(to=new)
    assert outcomes(mirror, shop) == {"recovered": 3}


@pytest.mark.engines("sqlite", "postgresql")
def test_a_replayed_cancelled_delivery_leaves_the_queues_summary_and_is_charted_as_recovered(
    ish, shop, receiver, emit, add_endpoint, catch_up, replay, viewer
):
    receiver.fail(503)
    cancelled = emit(3)
    new = add_endpoint()
    ish.deactivate(shop)
    catch_up()

    replay(to=new, ids=cancelled[:2])

    assert viewer.get("/dead-letters").texts("#toolbar .summary a") == ["1 cancelled"]
    for period in ("1h", "24h"):
        figures = viewer.get(f"/endpoints/{shop.id}?range={period}").texts(".figures a")
        assert {"Recovered 2", "Cancelled 1"} <= set(figures)


def test_an_arrival_elsewhere_counts_once_it_is_cancelled_and_until_it_is_withdrawn(
    ish, shop, mirror, receiver, emit, add_endpoint, catch_up
):
    new = add_endpoint()
    receiver.fail(503)
    emit(1)
    catch_up()
    old, other, delivery = (
        mirror.endpoint(shop),
        mirror.endpoint(new),
        mirror.delivery(ish.deliveries(shop)[0]),
    )
    with transaction():
        arrivals.record(old, {delivery: clock.now()}, other, ACTOR)
    assert outcomes(mirror, shop) == {"retrying": 1}
    ish.deactivate(shop)
    catch_up()
    assert outcomes(mirror, shop) == {"recovered": 1}
    with transaction():
        arrivals.withdraw(old, [delivery])
    assert outcomes(mirror, shop) == {"cancelled": 1}
