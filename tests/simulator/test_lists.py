"""Lists of deliveries that do not hold every row."""

import pytest


@pytest.fixture
def listed(api, endpoint):
    path = f"/v1/webhook-endpoints/{endpoint.id}/deliveries"
    return lambda **filters: [row["sequenceNumber"] for row in api("GET", path, params=filters).json()]


@pytest.mark.parametrize(
    ("rows", "keep", "expected"),
    [(2, "newest", [3, 4]), (2, "oldest", [1, 2]), (9, "newest", [1, 2, 3, 4]), (0, "newest", [])],
)
def test_a_capped_list_keeps_one_end_and_rows_stay_readable(ish, endpoint, api, listed, rows, keep, expected):
    deliveries = [ish.add_delivery(endpoint) for _ in range(4)]
    ish.cap_list(rows, keep)
    assert listed() == expected
    assert all(api("GET", f"/v1/webhook-deliveries/{delivery.id}").ok for delivery in deliveries)
    ish.cap_list(None)
    assert listed() == [1, 2, 3, 4]


def test_a_cap_counts_the_rows_that_match_the_filter(ish, endpoint, listed):
    for status in (0, 0, 2, 2):
        ish.add_delivery(endpoint, status=status)
    ish.cap_list(1)
    assert (listed(), listed(status="Pending")) == ([4], [2])


def test_a_new_row_is_listed_after_the_delay(sim, ish, endpoint, api, listed):
    ish.list_delay = 30
    redelivery = ish.redeliver(ish.add_delivery(endpoint).id)
    sim.advance(29)
    assert listed() == [1]
    assert api("GET", f"/v1/webhook-deliveries/{redelivery.id}").ok
    sim.advance(1)
    assert listed() == [1, 2]
