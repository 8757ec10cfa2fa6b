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
from dashboard.entrypoints.api import endpoint_metrics
from dashboard.entrypoints.web.access import AuthMethod, requires
from dashboard.mirror.connections import counting
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import downloads
from dashboard.mirror.sync import queries as sync
from dashboard.monitoring.alerts import queries as alerts
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.monitoring.all_clear import is_all_clear
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.situation import Situation
from dashboard.providers.profile import Capability
from dashboard.providers.transport import CallOutcome
from dashboard.providers.values import DeliveryStatus

blueprint = Blueprint("metrics", __name__)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@blueprint.get("/metrics")
@requires(Role.VIEWER, AuthMethod.TOKEN)
def scrape() -> Response:
    registry = CollectorRegistry()
    registry.register(DatabaseCollector())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE)


class DatabaseCollector(Collector):
    """No label holds an event type or an error, so the series follow only the connections and their endpoints."""

    def collect(self) -> Iterator[Metric]:
        live = connections.live()
        situations = [Situation(each) for each in live]
        yield from _dead_letters(situations)
        yield from _deliveries([each for each in situations if each.connection.can(Capability.HISTORY)])
        yield from endpoint_metrics.collect([stats for each in situations for stats in each.stats])
        yield _findings(situations)
        yield from _sync(situations)
        yield _calls(live)
        yield from _alerts(live)
        yield from _channels()


def _dead_letters(shown: list[Situation]) -> list[Metric]:
    unresolved = _gauge("dead_letters_owed", "Events that the provider gave up on, and the app has not got.")
    dismissed = _gauge("dead_letters_dismissed", "Dead letters that were dismissed rather than delivered.")
    for situation in shown:
        unresolved.add_metric([situation.connection.name], situation.unresolved)
        dismissed.add_metric([situation.connection.name], situation.dismissed_dead_letters)
    return [unresolved, dismissed]


def _deliveries(shown: list[Situation]) -> list[Metric]:
    retrying = _gauge("deliveries_retrying", "Deliveries that have failed, and await a retry.")
    left = _gauge("first_dead_letter_seconds", "The least time until a retrying delivery is a dead letter.")
    clear = _gauge("all_clear", "1 while there is evidence that the app has everything, and otherwise 0.")
    for situation in shown:
        labels = [situation.connection.name]
        retrying.add_metric(labels, situation.count(DeliveryStatus.RETRYING))
        clear.add_metric(labels, is_all_clear(situation, alerts.open_alerts([situation.connection])))
        if deadlines := [
            each.countdown.first_dead_letter.earliest for each in situation.findings if each.countdown
        ]:
            left.add_metric(labels, max(0, (min(deadlines) - clock.now()).total_seconds()))
    return [retrying, left, clear]


def _findings(shown: list[Situation]) -> Metric:
    found = _gauge("findings", "What needs action now, whether or not it is an alert.", "kind")
    for situation in shown:
        for kind in FindingKind:
            found.add_metric([situation.connection.name, kind], len(situation.found(kind)))
    return found


def _sync(shown: list[Situation]) -> list[Metric]:
    up = _gauge("sync_up", "1 while the mirror is complete and current, and otherwise 0.")
    age = _gauge("sync_age_seconds", "The time since the last complete sync began; +Inf before the first.")
    interval = _gauge("sync_interval_seconds", "The longest time that is planned between two full passes.")
    missing = _gauge("deliveries_missing", "Known deliveries that the provider's lists lack.")
    downloaded = _gauge("download_bytes", "What was downloaded from the provider in the last 24 hours.")
    for state in (each.freshness for each in shown):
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
