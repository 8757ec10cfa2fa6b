"""`/metrics`, for Prometheus. Every value is read from the database, so any process gives the same answer."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from flask import Blueprint, Response
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.entrypoints.web.access import AuthMethod, requires
from dashboard.mirror.connections import counting
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters, health, tallies
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.sync import downloads, freshness
from dashboard.mirror.sync import queries as sync
from dashboard.monitoring.alerts import queries as alerts
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.providers.protocol import Capability
from dashboard.providers.transport import CallOutcome
from dashboard.providers.values import DeliveryStatus

blueprint = Blueprint("metrics", __name__)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@blueprint.get("/metrics")
@requires(Role.VIEWER, AuthMethod.TOKEN)
def scrape() -> Response:
    registry = CollectorRegistry()
    registry.register(Snapshot())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE)


class Snapshot(Collector):
    """No label holds provider text, so the number of series follows only the number of connections."""

    def collect(self) -> Iterator[Metric]:
        live = connections.live()
        yield from _deliveries([each for each in live if each.can(Capability.HISTORY)])
        yield from _sync(live)
        yield _calls(live)
        yield from _alerts(live)
        yield from _channels()


def _deliveries(shown: list[Connection]) -> list[Metric]:
    owed = _gauge("dead_letters_owed", "Events that the provider gave up on, and the app has not got.")
    retrying = _gauge("deliveries_retrying", "Deliveries that have failed, and await a retry.")
    left = _gauge("first_dead_letter_seconds", "The least time until a retrying delivery is a dead letter.")
    for connection in shown:
        of_app, labels = endpoints.list_app_endpoints(connection), [connection.name]
        owed.add_metric(labels, dead_letters.owed(of_app).total())
        retrying.add_metric(labels, tallies.by_status(tallies.totals(of_app))[DeliveryStatus.RETRYING])
        if deadlines := [
            each.first_dead_letter.earliest for each in health.countdowns(of_app).values() if each
        ]:
            left.add_metric(labels, max(0, (min(deadlines) - clock.now()).total_seconds()))
    return [owed, retrying, left]


def _sync(shown: list[Connection]) -> list[Metric]:
    up = _gauge("sync_up", "1 while the mirror is complete and current, and otherwise 0.")
    age = _gauge("sync_age_seconds", "The time since the last complete sync began; +Inf before the first.")
    interval = _gauge("sync_interval_seconds", "The longest time that is planned between two full passes.")
    missing = _gauge("deliveries_missing", "Known deliveries that the provider's lists lack.")
    downloaded = _gauge("download_bytes", "What was downloaded from the provider in the last 24 hours.")
    for state in map(freshness.of, shown):
        up.add_metric([state.connection.name], state.fresh)
        age.add_metric([state.connection.name], _age(state.complete_at))
        planned = max((task.interval for task in sync.tasks(state.connection)), default=0)
        interval.add_metric([state.connection.name], planned)
        missing.add_metric([state.connection.name], state.missing)
        downloaded.add_metric([state.connection.name], downloads.usage(state.connection).total)
    return [up, age, interval, missing, downloaded]


def _calls(shown: list[Connection]) -> Metric:
    calls = CounterMetricFamily(
        "hookwatch_provider_calls", "Requests to the provider, by outcome.", labels=["connection", "outcome"]
    )
    totals = counting.totals()
    for connection in shown:
        for outcome in CallOutcome:
            calls.add_metric([connection.name, outcome], totals[connection.id, outcome])
    return calls


def _alerts(shown: list[Connection]) -> list[Metric]:
    opened = _gauge("alerts_open", "Alerts that have not resolved.", "rule", "severity")
    age = _gauge("alerts_check_age_seconds", "The time since the rules were checked; +Inf before the first.")
    counts = Counter((each.connection_id, each.rule, each.severity) for each in alerts.open_alerts(shown))
    checked_at = {key: watch.checked_at for key, watch in alerts.watches().items()}
    for connection in shown:
        age.add_metric([connection.name], _age(checked_at.get(connection.id)))
        for rule in Rule:
            for severity in Severity:
                if (count := counts[connection.id, rule, severity]) or severity is rule.spec.severity:
                    opened.add_metric([connection.name, rule, severity], count)
    return [opened, age]


def _channels() -> list[Metric]:
    failing, waiting = len(alerts.failing_channels()), alerts.waiting().total()
    return [
        GaugeMetricFamily("hookwatch_channels_failing", "Alert channels that keep failing.", failing),
        GaugeMetricFamily("hookwatch_notices_waiting", "Notices in the outbox.", waiting),
    ]


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"hookwatch_{name}", meaning, labels=["connection", *labels])


def _age(moment: datetime | None) -> float:
    return (
        max(0, (clock.now() - moment).total_seconds()) if moment and not clock.is_ahead(moment) else math.inf
    )
