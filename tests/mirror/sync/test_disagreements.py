import pytest

from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries import store
from tests.support import recount


@pytest.mark.engines("sqlite", "postgresql")
def test_a_later_read_by_id_wins_over_a_higher_attempt_count(mirror, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    dead.status, dead.attempt_count = 2, 1
    mirror.sync()

    assert (mirror.delivery(dead).attempt_count, mirror.chain(dead).state) == (1, "recovered")
    recount.assert_counts_equal_a_recount(mirror)


def test_attempts_that_the_provider_takes_back_can_be_made_again(mirror, ish, shop, sim):
    sim.auto = False
    row = ish.add_delivery(shop, status=3, attempt_count=2)
    mirror.sync()
    for count in (3, 2, 3):
        row.attempt_count = count
        assert not mirror.quick()[0].error
        assert mirror.delivery(row).attempt_count == count


def test_a_read_by_id_does_not_undo_what_was_stored_while_it_was_under_way(mirror, ish, shop):
    row = ish.add_delivery(shop, status=3, attempt_count=2)
    mirror.sync()
    before = store.digests(mirror.connection.id, [row.id])
    row.attempt_count = 3
    with provider_for(mirror.connection) as provider:
        slow_answer = provider.get_delivery(row.id)
    row.status, row.attempt_count = 2, 4
    mirror.sync()

    assert store.store(mirror.endpoint(shop), [slow_answer], before) == 0
