"""The metrics that have a series for each endpoint."""

from collections import Counter

from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric

from dashboard.mirror.deliveries import outcome_tallies
from dashboard.mirror.deliveries.outcomes import OF_CHAINS, DeliveryOutcome
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.providers.profile import Capability

LABELS = ("connection", "endpoint")
BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 1800, 3600, 18_000, 90_000)
"""In seconds. Each has two significant digits, as the stored delays do, so its count is exact."""


def collect(shown: list[EndpointStats]) -> list[Metric]:
    """`endpoint` is the provider's id, so that a new name does not start new series."""
    info = GaugeMetricFamily(
        "hookwatch_endpoint_info",
        "Always 1. Its labels describe the endpoint.",
        labels=[*LABELS, "name", "owner"],
    )
    deliveries = GaugeMetricFamily(
        "hookwatch_endpoint_deliveries",
        "Events of all time, by what has become of each.",
        labels=[*LABELS, "outcome"],
    )
    unresolved = GaugeMetricFamily("hookwatch_endpoint_unresolved", "Unresolved dead letters.", labels=LABELS)
    delay = HistogramMetricFamily(
        "hookwatch_endpoint_delay_seconds",
        "From an event's creation to its delivery or recovery.",
        labels=LABELS,
    )
    totals = outcome_tallies.totals([stats.endpoint for stats in shown])
    for stats in shown:
        endpoint, counts = stats.endpoint, totals[stats.endpoint.id]
        labels = [endpoint.connection.name, endpoint.provider_id]
        has_history = endpoint.connection.can(Capability.HISTORY)
        info.add_metric([*labels, endpoint.label, endpoint.owner], 1)
        unresolved.add_metric(labels, stats.unresolved)
        for outcome in DeliveryOutcome if has_history else OF_CHAINS:
            deliveries.add_metric([*labels, outcome], counts.outcomes[outcome])
        if has_history:
            seconds = sum(millis * count for millis, count in counts.delays.items()) / 1000
            delay.add_metric(labels, _buckets(counts.delays), seconds)
    return [info, deliveries, unresolved, delay]


def _buckets(delays: Counter[int]) -> list[tuple[str, float]]:
    within = [
        (str(float(limit)), sum(count for millis, count in delays.items() if millis <= limit * 1000))
        for limit in BUCKETS
    ]
    return [*within, ("+Inf", delays.total())]
