"""The dead letters of a period are counted from the tallies where it holds all of a kind, and else from the index."""

from collections import Counter
from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter

DAYS_AGO = {"deposit.confirmed": (2, 4, 8), "refund.executed": (4, 4), "settlement.executed": (8,)}


@pytest.mark.engines("sqlite", "postgresql")
def test_a_period_counts_just_what_it_lists(ish, mirror, shop):
    now = clock.now().replace(microsecond=0)
    for event_type, ages in DAYS_AGO.items():
        for number, days in enumerate(ages):
            error = f"Error of kind {'ab'[number % 2]}"
            ish.add_delivery(shop, event_type, last_error=error, created_at=now - timedelta(days))
    mirror.sync()

    for bounds, total in [({"from": 4}, 4), ({"to": 4}, 2), ({"from": 5, "to": 3}, 3), ({"from": 1}, 0)]:
        period = [(name, clock.rfc3339(now - timedelta(days))) for name, days in bounds.items()]
        filters = Filter(period, FOR_DEAD_LETTERS)
        counted = dead_letters.count(filters)
        assert counted.total == total
        assert counted.event_types == Counter(each.event_type for each in dead_letters.page(filters).items)
