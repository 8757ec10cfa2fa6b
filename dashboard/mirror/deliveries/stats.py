"""Each endpoint's figures. It judges nothing, and costs the same whatever the size of a history or an outage."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Bundle, InstrumentedAttribute, aliased

from dashboard.core import clock
from dashboard.core.database import EPOCH, among, db
from dashboard.mirror.deliveries import dead_letters, dismissals, queries, retrying, tallies
from dashboard.mirror.deliveries.causes import NO_ERROR
from dashboard.mirror.deliveries.failures import Failure, tallied_in_row
from dashboard.mirror.deliveries.models import (
    UNRESOLVED,
    Chain,
    ChainState,
    ChainTally,
    Delivery,
    ErrorText,
    Grain,
    Tally,
)
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.deliveries.retrying import Retry, RetryTally
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus

RATE_SPAN = timedelta(hours=24)
LATE_AFTER = timedelta(minutes=5)
WAITING = (DeliveryStatus.PENDING, DeliveryStatus.DELIVERING)


class Overdue(NamedTuple):
    """The deliveries that the provider should have attempted by now."""

    size: int
    since: datetime


@dataclass(frozen=True)
class EndpointStats:
    endpoint: Endpoint
    statuses: Counter[DeliveryStatus]
    chains: Counter[ChainState]
    since: datetime
    recent: Counter[DeliveryStatus]
    """Created from `since` to the last complete full pass."""
    dismissed: int
    """Those of unknown status that an operator has closed."""
    countdown: Countdown | None
    retries_under_way: int
    """While an attempt is being made, its delivery is not listed as retrying."""
    overdue: Overdue | None
    failures_since_success: int
    """It stops counting at two."""
    first_failure: Failure | None
    """Of those since the last success."""
    failing_since: datetime | None
    """The first failure after the last success, as far as the stored deliveries show it."""
    last_failure: Failure | None
    oldest_retry_at: datetime | None
    oldest_unresolved_at: datetime | None
    first_hour: datetime | None
    """The hour in which its history begins."""
    last_event_at: datetime | None

    @property
    def unknown(self) -> int:
        return self.statuses[DeliveryStatus.UNKNOWN] - self.dismissed

    @property
    def unresolved(self) -> int:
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


def endpoint_stats(endpoints: Collection[Endpoint]) -> list[EndpointStats]:
    if not endpoints:
        return []
    now = clock.now()
    since = tallies.start_of(tallies.hour_of(now - RATE_SPAN))
    statuses, unresolved = tallies.statuses(endpoints), dead_letters.count_unresolved(endpoints)
    lately = recent(endpoints, since)

    def having(*wanted: DeliveryStatus) -> list[Endpoint]:
        return [each for each in endpoints if not statuses[each.id].keys().isdisjoint(wanted)]

    countdowns = retrying.countdowns(having(DeliveryStatus.RETRYING))
    waiting = having(*WAITING)
    under_way, late = _retries_under_way(waiting), overdue(waiting, now - LATE_AFTER)
    dismissed = dismissals.counts(endpoints) if having(DeliveryStatus.UNKNOWN) else Counter()
    rows = db.session.execute(_landmarks(), {"endpoints": [each.id for each in endpoints]})
    landmarks = {row.id: row for row in rows}
    return [
        EndpointStats(
            endpoint=endpoint,
            statuses=statuses[endpoint.id],
            chains=Counter({state: unresolved[endpoint.id, state] for state in UNRESOLVED}),
            since=since,
            recent=lately[endpoint.id],
            dismissed=dismissed[endpoint.id],
            countdown=countdowns.get(endpoint),
            retries_under_way=under_way[endpoint.id],
            overdue=late.get(endpoint.id),
            failures_since_success=(row.first.failed_at is not None) + (row.second_id is not None),
            first_failure=Failure(endpoint, *row.first) if row.first.failed_at else None,
            failing_since=_failing_since(endpoint, row),
            last_failure=Failure(endpoint, *row.last) if row.last.failed_at else None,
            oldest_retry_at=row.oldest_retry_at,
            oldest_unresolved_at=row.oldest_unresolved_at,
            first_hour=None if row.first_hour is None else tallies.start_of(row.first_hour),
            last_event_at=row.last_event_at,
        )
        for endpoint in endpoints
        for row in [landmarks[endpoint.id]]
    ]


def recent(endpoints: Collection[Endpoint], since: datetime) -> dict[int, Counter[DeliveryStatus]]:
    """By endpoint, the deliveries that were created from then to its last complete full pass."""
    ends = {each: end for each in endpoints if (end := clock.trusted(each.counted_until)) and end > since}
    hour = tallies.start_of(tallies.hour_of(since))
    cells = tallies.up_to(ends, hour)
    if hour < since:
        cells.subtract(tallies.between(ends, hour, since))
    statuses = tallies.by_endpoint(cells)
    return {each.id: +statuses[each.id] for each in endpoints}


def overdue(endpoints: Collection[Endpoint], moment: datetime) -> dict[int, Overdue]:
    """By endpoint, the waiting deliveries that were due before then.

    A retry is late by its own time, not by its delivery's age. With no time given, by the whole schedule.
    """
    if not endpoints:
        return {}
    first_attempt = (Delivery.attempt_count <= 1) & (Delivery.created_at < moment)
    retry = (Delivery.last_attempt_at < moment) & (Delivery.next_attempt_at < moment)
    rows = db.session.execute(
        sa.select(Delivery.endpoint_id, sa.func.count(), sa.func.min(Delivery.created_at))
        .where(_waiting(endpoints), first_attempt | retry | queries.too_old_to_retry(moment))
        .group_by(Delivery.endpoint_id)
    )
    return {endpoint_id: Overdue(size, since) for endpoint_id, size, since in rows}


def _failing_since(endpoint: Endpoint, landmarks: sa.Row[*tuple[Any, ...]]) -> datetime | None:
    """Only a delivery's last failure is stored. Its first attempt was made when it was created."""
    if landmarks.first.failed_at is None:
        return None
    times = (landmarks.first_retry_at, landmarks.first_dead_letter_at, landmarks.first.created_at)
    after_success = [each for each in times if each and each >= (endpoint.last_success_at or EPOCH)]
    earliest: datetime = min([landmarks.first.failed_at, *after_success])
    return earliest


def _retries_under_way(endpoints: Collection[Endpoint]) -> Counter[int]:
    if not endpoints:
        return Counter()
    rows = db.session.execute(
        sa.select(Delivery.endpoint_id, sa.func.count())
        .where(_waiting(endpoints), Delivery.failed_at.is_not(None) | (Delivery.attempt_count > 1))
        .group_by(Delivery.endpoint_id)
    )
    return Counter(dict(rows.all()))


def _waiting(endpoints: Collection[Endpoint]) -> sa.ColumnElement[bool]:
    return among(Delivery.endpoint_id, endpoints) & Delivery.status.in_(WAITING)


@cache
def _landmarks() -> sa.Select[*tuple[Any, ...]]:
    """Each endpoint's firsts and lasts. Every one is a step into an index, or a step for each of its tallies."""
    failures = sa.select(Delivery.id).where(Delivery.endpoint_id == Endpoint.id).correlate(Endpoint).limit(1)
    success = sa.func.coalesce(Endpoint.last_success_at, 0)
    since_success = failures.where(Delivery.failed_at > success).order_by(Delivery.failed_at)
    latest = failures.where(Delivery.failed_at.is_not(None)).order_by(Delivery.failed_at.desc())

    of_cause = (Retry.endpoint_id == RetryTally.endpoint_id, Retry.cause == RetryTally.cause)
    oldest_retry = sa.select(sa.func.min(Retry.created_at)).where(*of_cause)
    oldest_unresolved = sa.select(sa.func.min(Chain.occurred_at)).where(dead_letters.tallied_in_row())
    first_retry = oldest_retry.where(Retry.created_at >= success).correlate_except(Retry)
    first_dead_letter = oldest_unresolved.where(Chain.occurred_at >= success).correlate_except(Chain)
    newest_event = sa.select(sa.func.max(Delivery.created_at)).where(tallied_in_row()).scalar_subquery()
    its_tallies = Tally.endpoint_id == Endpoint.id
    hours = aliased(Tally)
    last_hour = sa.select(hours.hour).where(
        hours.grain == Grain.HOUR, hours.endpoint_id == Endpoint.id, hours.count > 0
    )
    last_hour = last_hour.order_by(hours.hour.desc()).limit(1).correlate(Endpoint)

    query: sa.Select[*tuple[Any, ...]] = sa.select(
        Endpoint.id,
        since_success.offset(1).label("second_id"),
        _least(oldest_retry, RetryTally.endpoint_id, RetryTally.cause).label("oldest_retry_at"),
        _least(oldest_unresolved, ChainTally.endpoint_id, ChainTally.state, ChainTally.cause)
        .where(ChainTally.state.in_(UNRESOLVED), ChainTally.count > 0)
        .label("oldest_unresolved_at"),
        _least(first_retry, RetryTally.endpoint_id, RetryTally.cause).label("first_retry_at"),
        _least(first_dead_letter, ChainTally.endpoint_id, ChainTally.state, ChainTally.cause).label(
            "first_dead_letter_at"
        ),
        sa.select(sa.func.min(Tally.hour)).where(Tally.grain == Grain.HOUR, its_tallies).label("first_hour"),
        sa.select(sa.func.max(newest_event))
        .where(Tally.grain == Grain.DETAIL, its_tallies, Tally.hour == last_hour.scalar_subquery())
        .label("last_event_at"),
    ).select_from(Endpoint)
    for name, which in (("first", since_success), ("last", latest)):
        row, error = aliased(Delivery), aliased(ErrorText)
        wording = (sa.func.coalesce(error.cause, NO_ERROR), sa.func.coalesce(error.text, ""))
        query = (
            query.add_columns(Bundle(name, *wording, row.created_at, row.failed_at, row.attempt_count))
            .outerjoin(row, row.id == which.scalar_subquery())
            .outerjoin(error, error.id == row.error_id)
        )
    return query.where(Endpoint.id.in_(sa.bindparam("endpoints", expanding=True)))


def _least(
    time: sa.Select[datetime],
    endpoint_id: InstrumentedAttribute[int],
    *cell: InstrumentedAttribute[Any],
) -> sa.Select[datetime]:
    """The earliest of a time that is looked up once for each such cell of the endpoint's tally."""
    found = time.label("found")
    return (
        sa.select(found)
        .where(endpoint_id == Endpoint.id)
        .group_by(endpoint_id, *cell)
        .order_by(found.nulls_last())
        .limit(1)
    )
