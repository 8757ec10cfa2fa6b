"""How each endpoint is doing, by the mirror. Whether the mirror is current is `sync.freshness`'s to say."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import among, db
from dashboard.mirror.deliveries import dead_letters, dismissals, retries, retrying, tallies  # noqa: F401
from dashboard.mirror.deliveries.models import OWED, ChainState, Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.protocol import Capability
from dashboard.providers.values import UNFINISHED, DeliveryStatus

RATE_SPAN = timedelta(hours=24)
STALL = timedelta(minutes=5)
WAITING = (DeliveryStatus.PENDING, DeliveryStatus.DELIVERING)
HAS_FAILED = Delivery.failed_at.is_not(None) | (Delivery.attempt_count > 1)


class Condition(StrEnum):
    FAILING = "failing"
    RETRYING = "retrying"
    OWED = "owed"
    HEALTHY = "healthy"
    QUIET = "quiet"
    NO_DATA = "no_data"
    NOT_OBSERVABLE = "not_observable"
    INACTIVE = "inactive"
    SUSPENDED = "suspended"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Health:
    endpoint: Endpoint
    statuses: Counter[DeliveryStatus]
    chains: Counter[ChainState]
    since: datetime
    recent: Counter[DeliveryStatus]
    """Created from `since` to the last complete full pass."""
    failures_since_success: int
    """It stops counting at two."""
    stalled: int
    retries_under_way: int
    """While an attempt is being made, its delivery is not listed as retrying."""
    countdown: retries.Countdown | None
    dismissed: int
    """Those of unknown status that an operator has closed."""

    @property
    def unknown(self) -> int:
        return self.statuses[DeliveryStatus.UNKNOWN] - self.dismissed

    @property
    def owed(self) -> int:
        return self.chains.total()

    @property
    def retrying(self) -> int:
        return self.statuses[DeliveryStatus.RETRYING]

    @property
    def in_retry(self) -> int:
        return self.retrying + self.retries_under_way

    @property
    def unfinished(self) -> int:
        return sum(self.statuses[status] for status in UNFINISHED)

    @property
    def success_rate(self) -> float | None:
        tried = self.recent.total() - sum(self.recent[status] for status in WAITING)
        return self.recent[DeliveryStatus.DELIVERED] / tried if tried else None

    @property
    def condition(self) -> Condition:
        """One event failing among successes is "retrying". Two, with no success since, is "failing"."""
        if not self.endpoint.active:
            return Condition(self.endpoint.status)
        if not self.endpoint.connection.can(Capability.HISTORY):
            return Condition.NOT_OBSERVABLE
        if self.failures_since_success > 1:
            return Condition.FAILING
        if self.in_retry:
            return Condition.RETRYING
        if self.owed:
            return Condition.OWED
        if self.unknown or self.stalled:
            return Condition.UNKNOWN
        if clock.trusted(self.endpoint.counted_until) is None:
            return Condition.NO_DATA
        succeeding = self.recent[DeliveryStatus.DELIVERED] and not self.failures_since_success
        return Condition.HEALTHY if succeeding else Condition.QUIET


def of(endpoints: Collection[Endpoint]) -> list[Health]:
    now = clock.now()
    since = tallies.start_of(tallies.hour_of(now - RATE_SPAN))
    totals, owed = tallies.totals(endpoints), dead_letters.owed(endpoints)
    recent, failures = _recent(endpoints, since), _failures_since_success(endpoints)
    waiting, countdown = _waiting(endpoints, now), countdowns(endpoints)
    any_unknown = any(cell.status is DeliveryStatus.UNKNOWN for cell in totals)
    dismissed = dismissals.counts(endpoints) if any_unknown else Counter()
    return [
        Health(
            endpoint=endpoint,
            statuses=tallies.by_status(totals, endpoint.id),
            chains=Counter({state: owed[endpoint.id, state] for state in OWED}),
            since=since,
            recent=tallies.by_status(recent, endpoint.id),
            failures_since_success=failures[endpoint.id],
            stalled=waiting[endpoint.id][0],
            retries_under_way=waiting[endpoint.id][1],
            countdown=countdown.get(endpoint.id),
            dismissed=dismissed[endpoint.id],
        )
        for endpoint in endpoints
    ]


def countdowns(
    endpoints: Collection[Endpoint], *conditions: sa.ColumnElement[bool]
) -> dict[int, retries.Countdown | None]:
    """By endpoint, for the retrying deliveries that meet the conditions."""
    due = sa.func.coalesce(Delivery.next_attempt_at, Delivery.failed_at)
    group = (Delivery.endpoint_id, Delivery.attempt_count, Delivery.max_attempts)
    cohorts = defaultdict(list)
    for endpoint_id, made, most, size, first, last in db.session.execute(
        sa.select(*group, sa.func.count(), sa.func.min(due), sa.func.max(due))
        .where(
            among(Delivery.endpoint_id, endpoints), Delivery.status == DeliveryStatus.RETRYING, *conditions
        )
        .group_by(*group)
    ):
        cohorts[endpoint_id].append(retries.Cohort(size, made, most, retries.Window(first, last)))
    return {endpoint_id: retries.countdown(each, clock.now()) for endpoint_id, each in cohorts.items()}


def due_before(moment: datetime) -> sa.ColumnElement[bool]:
    """A retry is late by its own time, not by its delivery's age. With no time given, by the whole schedule."""
    early = (Delivery.attempt_count <= 1) & (Delivery.created_at < moment)
    retry = (Delivery.last_attempt_at < moment) & (Delivery.next_attempt_at < moment)
    return early | retry | (Delivery.created_at < moment - retries.RETRY_SPAN)


def _recent(endpoints: Collection[Endpoint], since: datetime) -> Counter[tallies.Cell]:
    ends = {each: end for each in endpoints if (end := clock.trusted(each.counted_until)) and end > since}
    return tallies.up_to(ends, since)


def _failures_since_success(endpoints: Collection[Endpoint]) -> Counter[int]:
    """Both times are the provider's."""

    def nth_failure(n: int) -> sa.ColumnElement[bool]:
        since_success = Delivery.failed_at > sa.func.coalesce(Endpoint.last_success_at, 0)
        failures = sa.select(Delivery.id).where(Delivery.endpoint_id == Endpoint.id, since_success)
        return failures.order_by(Delivery.failed_at).offset(n).limit(1).scalar_subquery().is_not(None)

    query = sa.select(Endpoint.id, nth_failure(0), nth_failure(1))
    rows = db.session.execute(query.where(among(Endpoint.id, endpoints)))
    return Counter({endpoint_id: first + second for endpoint_id, first, second in rows})


def _waiting(endpoints: Collection[Endpoint], now: datetime) -> dict[int, tuple[int, int]]:
    """How many the provider should have attempted long ago, and how many it is trying again."""
    count = sa.func.count()
    rows = db.session.execute(
        sa.select(Delivery.endpoint_id, count.filter(due_before(now - STALL)), count.filter(HAS_FAILED))
        .where(among(Delivery.endpoint_id, endpoints), Delivery.status.in_(WAITING))
        .group_by(Delivery.endpoint_id)
    )
    return defaultdict(lambda: (0, 0), {key: (stalled, again) for key, stalled, again in rows})
