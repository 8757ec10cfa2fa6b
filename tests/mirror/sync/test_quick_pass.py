import pytest

from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.reading import MOST_BY_ID
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.holding import reply_held
from tests.support.mirror import calls


@pytest.fixture
def failing(sim, ish, shop, receiver, mirror):
    """Makes deliveries that have failed once, and that sync has seen."""

    def make(count):
        mirror.sync()
        receiver.fail(503)
        made = [ish.emit("deposit.confirmed")[0] for _ in range(count)]
        sim.settle()
        mirror.quick()
        return made

    return make


def test_its_cost_does_not_follow_the_history(mirror, ish, shop, failing):
    failing(2)
    [before] = mirror.quick()
    cost = (before.requests, before.bytes)
    for _ in range(500):
        ish.add_delivery(shop, status=2)
    mirror.sync()

    [after] = mirror.quick()

    assert (after.requests, after.bytes) == cost
    assert (after.requests, after.rows) == (3, 2)


def test_a_row_that_leaves_the_lists_is_fetched_by_id(mirror, sim, shop, receiver, failing):
    [delivery] = failing(1)
    assert mirror.delivery(delivery).status == "retrying"
    receiver.mend()
    sim.advance(40)
    mirror.quick()

    assert mirror.delivery(delivery).status == "delivered"
    assert mirror.endpoint(shop).last_success_at == mirror.delivery(delivery).last_attempt_at


def test_past_a_few_dozen_they_wait_for_the_next_pass(mirror, sim, receiver, failing):
    made = failing(MOST_BY_ID + 1)
    receiver.mend()
    sim.advance(40)
    mirror.quick()

    assert len(calls(sim, "/webhook-deliveries/", "GET")) == MOST_BY_ID
    mirror.quick()
    assert {mirror.delivery(each).status for each in made} == {"delivered"}


def test_a_404_is_asked_for_once_and_the_row_is_kept(mirror, sim, failing):
    [delivery] = failing(1)
    delivery.hidden = True

    assert [done.error for done in mirror.quick() + mirror.quick()] == [None, None]

    assert len(calls(sim, delivery.id, "GET")) == 1
    assert mirror.delivery(delivery).status == "retrying"


def test_an_inactive_endpoint_is_followed_until_its_rows_finish(mirror, ish, shop, failing):
    [delivery] = failing(1)
    mirror.endpoint(shop).status = "inactive"
    ish.deactivate(shop)
    mirror.quick()

    assert mirror.delivery(delivery).status == "cancelled"
    assert mirror.quick()[0].requests == 0


def test_rates_count_only_up_to_the_last_full_pass(mirror, sim, ish, shop, receiver):
    ish.emit("deposit.confirmed")
    sim.advance(5)
    mirror.sync()
    sim.advance(1)
    receiver.fail(503)
    ish.emit("deposit.confirmed")
    sim.advance(5)
    mirror.quick()

    [health] = mirror.situation().healths
    assert (health.retrying, health.success_rate) == (1, 1.0)
    mirror.sync()
    assert mirror.situation().healths[0].success_rate == 0.5


def test_a_row_that_a_full_pass_finishes_meanwhile_raises_no_doubt(app, mirror, sim, ish, shop):
    delivery = ish.add_delivery(shop, status=Status.RETRYING)
    mirror.sync()
    delivery.status = Status.DELIVERED

    with reply_held(app, sim, "/deliveries", lambda: mirror.quick()[0].error, "GET") as error:
        mirror.sync()

    assert not error.result()
    assert not freshness.warnings(None)
