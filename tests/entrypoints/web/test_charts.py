"""A chart tells recovered from unresolved, and its figures follow its period."""

from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.mirror.deliveries import series
from dashboard.simulator.ishtaran.deliveries import Status

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


def figures(page):
    return {label: value for text in page.texts(".figures > *") for label, value in [text.rsplit(" ", 1)]}


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("period", ["1h", "24h"])
def test_a_recovered_dead_letter_is_no_longer_drawn_as_broken(sim, ish, mirror, shop, viewer, period):
    at = clock.now() - 10 * MINUTE
    recovered, _unresolved = (ish.add_delivery(shop, created_at=at) for _ in range(2))
    ish.add_delivery(shop, status=Status.DELIVERED, created_at=at, redelivered_from=recovered)
    for attempts in (1, 1, 2):
        ish.add_delivery(shop, status=Status.DELIVERED, attempt_count=attempts, created_at=at)
    mirror.sync()
    sim.advance(1)
    ish.add_delivery(shop, status=Status.RETRYING, created_at=clock.now())
    mirror.quick()

    shown = figures(viewer.get(f"/?range={period}"))
    assert {label: value for label, value in shown.items() if value != "0"} == {
        "Delivered": "4",
        "Recovered": "1",
        "Unresolved": "1",
        "First-attempt failure rate": "50%",
    }


def test_success_rates_follow_the_chosen_period(ish, mirror, shop, viewer):
    ish.add_delivery(shop, status=Status.DELIVERED, created_at=clock.now() - MINUTE)
    for age in (61 * MINUTE, 72 * HOUR, 72 * HOUR, 500 * HOUR):
        ish.add_delivery(shop, created_at=clock.now() - age)
    mirror.sync()

    for period, rate in {"1 h": "100%", "24 h": "50%", "7 d": "25%", "30 d": "20%"}.items():
        overview = viewer.get(f"/?range={period}")
        assert f"Success, {period}" in overview.text
        assert overview.texts("[data-label=Success]") == [rate]
        assert f"Success, {period} {rate}" in viewer.get(f"/endpoints/{shop.id}?range={period}").text


def test_a_fixed_window_has_narrow_bars_unless_they_would_be_costly(ish, mirror, shop, monkeypatch):
    start = clock.now() - 100 * HOUR
    for minutes in (-130, 5, 20, 200):
        ish.add_delivery(shop, created_at=start + minutes * MINUTE)
    mirror.sync()

    def drawn(span):
        found = series.between(start, start + span, [mirror.endpoint(shop)])
        return found.step, found.totals.outcomes["unresolved"]

    assert [drawn(span) for span in (HOUR, 5 * HOUR, 95 * HOUR)] == [
        (MINUTE, 2),
        (5 * MINUTE, 3),
        (2 * HOUR, 3),
    ]
    monkeypatch.setattr(series, "MOST_RECOUNTED", 1)
    assert drawn(HOUR) == (HOUR, 2)
