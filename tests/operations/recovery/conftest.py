from datetime import timedelta

import pytest


@pytest.fixture
def outage(mirror, sim, ish, shop):
    """Plants dead letters, the oldest first."""

    def plant(count, endpoint=shop, **fields):
        start = sim.clock.now() - timedelta(days=1)
        made = [
            ish.add_delivery(endpoint, created_at=start + timedelta(seconds=n), **fields)
            for n in range(count)
        ]
        mirror.sync()
        return made

    return plant
