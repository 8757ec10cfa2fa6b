"""One connection at one moment, as the checks see it. Looking writes nothing."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from urllib.parse import quote, urlencode

from dashboard.core import clock
from dashboard.core.database import from_micros, to_micros
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import freshness, schedule
from dashboard.mirror.sync import queries as sync
from dashboard.mirror.sync.freshness import SyncState
from dashboard.mirror.sync.models import PassKind
from dashboard.monitoring.alerts import queries, readings
from dashboard.monitoring.alerts.models import Alert, Watch
from dashboard.monitoring.alerts.policy import Policy
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Verdict


class EvaluationContext:
    def __init__(self, connection: Connection, watch: Watch, policy: Policy) -> None:
        self.connection = connection
        self.watch = watch
        self.policy = policy
        self.now = clock.now()
        # Before the endpoints, so that every change that is read has its endpoint among them.
        self.outside_changes = readings.outside_changes(connection, watch.last_entry_id)
        self.freshness = freshness.of(connection)
        self.endpoints = endpoints.list_app_endpoints(connection)
        self.alerts = {(alert.rule, alert.subject): alert for alert in queries.open_alerts([connection])}
        self.suspicions: dict[str, int] = {}
        self.verdicts: dict[tuple[Rule, str], Verdict] = {}
        """Of the checks so far."""
        self.full_pass = timedelta(seconds=schedule.usual_interval(PassKind.FULL))
        """The time between full passes, unless they are stretched."""
        self.waits: dict[Endpoint, datetime] = {}
        """Since when a verdict on each has waited for a full pass."""

    @property
    def ready(self) -> bool:
        """The first import is over, or one endpoint's trouble is all that holds it up."""
        held_up = self.freshness.state is SyncState.DOWN and any(
            each.counted_until for each in self.endpoints
        )
        return bool(self.watch.imported or self.freshness.complete_at or held_up)

    @property
    def between_full_passes(self) -> bool:
        """The last ones have been judged, and the next are not late."""
        complete_at = self.freshness.complete_at
        judged = complete_at == self.watch.complete_at
        return judged and complete_at is not None and self.now - complete_at <= self.full_pass

    @cached_property
    def unwatched(self) -> set[int | None]:
        """The ids of the endpoints whose own passes fail or are overdue."""
        tasks = sync.tasks(self.connection)
        return {
            task.endpoint_id
            for task in tasks
            if self.connection.refusal or task.error or freshness.is_late(task, tasks)
        }

    def threshold(self, rule: Rule, name: str) -> int:
        return self.policy[rule].thresholds[name]

    def span(self, rule: Rule, unit: str) -> timedelta:
        return timedelta(**{unit: self.threshold(rule, unit)})

    def alert(self, rule: Rule, subject: str) -> Alert | None:
        return self.alerts.get((rule, subject))

    def subjects(self, rule: Rule) -> set[str]:
        return {subject for its_rule, subject in self.alerts if its_rule is rule}

    def suspect(self, rule: Rule, subject: str, spell: object = "") -> datetime:
        """When this trouble was first seen, without a break. Another `spell` starts it afresh."""
        return self.first_seen(f"{rule} {subject} {spell}")

    def first_seen(self, key: str) -> datetime:
        """Since when every check has named this key. Never in the future, even if the clock has stepped back."""
        now = to_micros(self.now)
        self.suspicions[key] = min(self.watch.suspicions.get(key, now), now)
        return from_micros(self.suspicions[key])

    def await_full_pass(self, endpoint: Endpoint, rule: Rule) -> None:
        """A quick pass misses most successes, and the download budget can make full passes rare."""
        since = self.first_seen(f"wait {endpoint.id} {rule}")
        self.waits[endpoint] = max(since, self.waits.get(endpoint, since))

    def with_thresholds(self, rule: Rule, thresholds: dict[str, int]) -> "EvaluationContext":
        """The same moment under other thresholds. What a check notes in it is forgotten."""
        other = copy(self)
        other.policy = self.policy | {rule: replace(self.policy[rule], thresholds=thresholds)}
        other.suspicions, other.waits = dict(self.suspicions), {}
        return other

    def is_suspected(self, rule: Rule, subject: str) -> bool:
        return any(key.startswith(f"{rule} {subject} ") for key in self.suspicions)

    def lasted(self, suspected_at: datetime) -> timedelta:
        """What the first import brings was there before, for who knows how long."""
        return self.now - suspected_at if self.watch.imported else timedelta.max

    def path(self, page: str, **filters: str | Sequence[str]) -> str:
        return f"{page}?{urlencode({'connection': self.connection.name, **filters}, doseq=True)}"

    def page_of(self, endpoint: Endpoint) -> str:
        return self.path(f"/endpoints/{quote(endpoint.provider_id, safe='')}")
