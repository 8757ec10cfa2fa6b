from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.mirror.deliveries import series, tallies

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


@pytest.mark.engines("sqlite", "postgresql")
def test_counts_stop_at_each_endpoints_own_end_within_an_hour(mirror, ish, shop):
    ledger = ish.add_endpoint("https://ledger.example.com/hooks")
    start = tallies.start_of(tallies.hour_of(clock.now())) - 3 * HOUR
    for minutes in (-1, 0, 70, 80, 90, 130):
        for endpoint in (shop, ledger):
            ish.add_delivery(endpoint, status=2, created_at=start + minutes * MINUTE)
    mirror.sync()
    both = [mirror.endpoint(shop), mirror.endpoint(ledger)]

    def counts(*minutes):
        cells = tallies.up_to(
            {each: start + end * MINUTE for each, end in zip(both, minutes, strict=True)}, start
        )
        return [tallies.by_endpoint(cells)[each.id].total() for each in both]

    assert counts(80, 91) == [2, 4]
    assert counts(120, 131) == [4, 5]
    assert counts(-1, -90) == [0, 0]
    both[0].counted_until = start + 81 * MINUTE
    assert [bar.statuses["delivered"] for bar in series.over("24h", both).bars[-5:]] == [2, 2, 4, 0, 0]
