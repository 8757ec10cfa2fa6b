"""A page costs the same in an outage of any size."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.simulator.ishtaran.deliveries import Status


@pytest.mark.new_app
def test_a_larger_outage_takes_no_more_steps(mirror, viewer, sim, ish, shop):
    """SQLite counts the steps of its queries, which no load on the machine can blur.

    Each step is counted: in larger units, a prepared statement would carry its remainder over to another page.
    """
    steps = []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(None), 1)

    def stop_counting(connection, *_):
        connection.set_progress_handler(None, 0)

    def cost_of(path):
        steps.clear()
        assert viewer.get(path).status == 200
        return len(steps)

    def cost_with_more(count):
        for number in range(count):
            event_type = ("deposit.confirmed", "refund.executed")[number % 2]
            ish.add_delivery(shop, event_type, Status.RETRYING, 1 + number % 9)
        sim.advance(1)
        mirror.sync()
        sa.event.listen(db.engine, "checkout", count_steps)
        costs = {path: cost_of(path) for path in ("/", "/dead-letters", f"/endpoints/{shop.id}")}
        sa.event.remove(db.engine, "checkout", count_steps)
        return costs

    ish.add_delivery(shop, status=Status.DELIVERED, created_at=clock.now() - timedelta(days=1))
    ish.add_delivery(shop)
    sa.event.listen(db.engine, "checkin", stop_counting)
    small, large = cost_with_more(50), cost_with_more(5000)

    assert all(0 < large[path] <= small[path] * 1.2 + 500 for path in small), (small, large)
