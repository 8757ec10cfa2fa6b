"""What a trigger sees: a connection's findings, its open alerts, and how long each trouble has lasted."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from dashboard.core.database import from_micros, to_micros
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync import queries as sync
from dashboard.mirror.sync.freshness import SyncState
from dashboard.monitoring.alerts import queries
from dashboard.monitoring.alerts.models import Alert, Watch
from dashboard.monitoring.alerts.policy import Policy
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Verdict
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.situation import Situation


class EvaluationContext:
    """One connection at one moment. Nothing here writes to the database."""

    def __init__(self, connection: Connection, watch: Watch, policy: Policy) -> None:
        self.situation = Situation(connection)
        self.watch = watch
        self.policy = policy
        self.now = self.situation.now
        self.alerts = {(alert.rule, alert.subject): alert for alert in queries.open_alerts([connection])}
        self.stats = {each.endpoint.provider_id: each for each in self.situation.stats}
        self.suspicions: dict[str, int] = {}
        self.verdicts: dict[tuple[Rule, str], Verdict] = {}
        """Of the rules so far."""
        self.waits: dict[Endpoint, datetime] = {}
        """Since when a verdict on each has waited for a full pass."""

    @property
    def ready(self) -> bool:
        """The first import is over, or one endpoint's trouble is all that holds it up."""
        state = self.situation.freshness
        held_up = state.state is SyncState.DOWN and any(
            each.counted_until for each in self.situation.endpoints
        )
        return bool(self.watch.imported or state.complete_at or held_up)

    @cached_property
    def unwatched(self) -> set[int | None]:
        """The ids of the endpoints whose own passes fail or are overdue."""
        connection = self.situation.connection
        tasks = sync.tasks(connection)
        return {
            task.endpoint_id
            for task in tasks
            if connection.refusal or task.error or freshness.is_late(task, tasks)
        }

    def cases(self, rule: Rule) -> Iterator["Case"]:
        """One for each subject that has a finding which the rule watches, or an open alert."""
        findings = {each.key: each for each in self.situation.found(*rule.spec.watches)}
        alerted = [subject for its_rule, subject in self.alerts if its_rule is rule]
        for subject in dict.fromkeys([*findings, *alerted, *(self.stats if rule.spec.looks_ahead else ())]):
            alert = self.alerts.get((rule, subject))
            yield Case(self, rule, subject, findings.get(subject), alert, self.policy[rule].thresholds)

    def first_seen(self, key: str) -> datetime:
        """Since when every evaluation has named this key. Never in the future, even if the clock has stepped back."""
        now = to_micros(self.now)
        self.suspicions[key] = min(self.watch.suspicions.get(key, now), now)
        return from_micros(self.suspicions[key])

    def is_suspected(self, rule: Rule, subject: str) -> bool:
        return any(key.startswith(f"{rule} {subject} ") for key in self.suspicions)


@dataclass(frozen=True)
class Case:
    """One rule and one subject."""

    context: EvaluationContext
    rule: Rule
    subject: str
    finding: Finding | None
    alert: Alert | None
    thresholds: dict[str, int]

    @property
    def situation(self) -> Situation:
        return self.context.situation

    @property
    def stats(self) -> EndpointStats | None:
        """If the subject is one of the app's endpoints."""
        return self.context.stats.get(self.subject)

    @property
    def endpoint(self) -> Endpoint | None:
        """If the subject is any endpoint, capture's too."""
        return next(
            (each for each in self.situation.every_endpoint if each.provider_id == self.subject), None
        )

    def span(self, unit: str) -> timedelta:
        """The threshold of that name, as a length of time."""
        return timedelta(**{unit: self.thresholds[unit]})

    def suspected_at(self, spell: object = "") -> datetime:
        """When this trouble was first seen, without a break. Another `spell` starts it afresh."""
        return self.context.first_seen(f"{self.rule} {self.subject} {spell}")

    def lasted(self, spell: object = "") -> timedelta:
        """How long it has been suspected. What the first import brings was there before, for an unknown time."""
        since = self.suspected_at(spell)
        return self.context.now - since if self.context.watch.imported else timedelta.max

    def await_full_pass(self, endpoint: Endpoint) -> None:
        """Ask for a full pass ahead of the download budget. The wait starts afresh when the alert opens."""
        context = self.context
        since = context.first_seen(f"wait {endpoint.id} {self.rule} {self.alert is not None}")
        context.waits[endpoint] = max(since, context.waits.get(endpoint, since))
