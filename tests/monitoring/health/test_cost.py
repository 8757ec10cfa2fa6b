"""A page costs the same in an outage of any size."""

from datetime import timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.simulator.ishtaran.deliveries import Status

STEPS_A_TICK = 100


def test_a_larger_outage_takes_no_more_steps(mirror, viewer, sim, ish, shop):
    """SQLite counts the steps of its queries, which no load on the machine can blur."""
    ticks = []

    def count_ticks(connection, *_):
        connection.set_progress_handler(lambda: ticks.append(None), STEPS_A_TICK)

    def cost_with_more(count):
        for number in range(count):
            event_type = ("deposit.confirmed", "refund.executed")[number % 2]
            ish.add_delivery(shop, event_type, Status.RETRYING, 1 + number % 9)
        sim.advance(1)
        mirror.sync()
        costs = {}
        for path in ("/", "/dead-letters", f"/endpoints/{shop.id}"):
            ticks.clear()
            assert viewer.get(path).status == 200
            costs[path] = len(ticks)
        return costs

    ish.add_delivery(shop, status=Status.DELIVERED, created_at=clock.now() - timedelta(days=1))
    ish.add_delivery(shop)
    sa.event.listen(db.engine, "checkout", count_ticks)
    small, large = cost_with_more(50), cost_with_more(5000)

    assert all(0 < large[path] <= small[path] * 1.2 + 5 for path in small), (small, large)
