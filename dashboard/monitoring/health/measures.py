"""Closer measurements of a finding, too costly for a page. No query's cost follows the length of the history."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, among, db
from dashboard.mirror.deliveries import retrying, tallies
from dashboard.mirror.deliveries.causes import NO_ERROR
from dashboard.mirror.deliveries.failures import Failure
from dashboard.mirror.deliveries.models import UNRESOLVED, Absence, Chain, ChainState, Delivery, ErrorText
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.deliveries.stats import WAITING, EndpointStats
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health.limits import persistent_attempts
from dashboard.monitoring.health.readings import Readings
from dashboard.providers.values import DeliveryStatus

LONGEST_STREAK = 1000
RECENT = timedelta(minutes=10)
ABANDONED = (DeliveryStatus.CANCELLED, DeliveryStatus.UNKNOWN)


@dataclass(frozen=True)
class Streak:
    """The events that came after an endpoint's last success, and have failed."""

    events: int
    most_attempts: int
    since: datetime


@dataclass(frozen=True)
class Backlog:
    """The recent events that a full pass has counted, and those of them that are retrying."""

    events: int
    retrying: int
    persistent: int
    since: datetime


@dataclass(frozen=True)
class StuckEvents:
    countdown: Countdown
    oldest: Failure


@dataclass(frozen=True)
class Undelivered:
    """What the app has not got. Cancelled and unknown deliveries stay so for good, so only recent ones count."""

    retrying: int
    dead_letters: int
    cancelled: int
    unknown: int


def counted_until(endpoint: Endpoint) -> datetime:
    """When its last full pass began, if that time can be trusted."""
    return clock.trusted(endpoint.counted_until) or EPOCH


def streak(endpoint: Endpoint) -> Streak | None:
    """The failures since the last success, counted up to `LONGEST_STREAK`. Both times are the provider's."""
    success = endpoint.last_success_at or EPOCH
    failed = (
        sa.select(Delivery.attempt_count, Delivery.created_at)
        .where(Delivery.endpoint_id == endpoint.id, Delivery.failed_at > success)
        .where(Delivery.created_at >= success)
        .order_by(Delivery.failed_at)
        .limit(LONGEST_STREAK)
        .subquery()
    )
    events, attempts, since = db.session.execute(
        sa.select(sa.func.count(), sa.func.max(failed.c.attempt_count), sa.func.min(failed.c.created_at))
    ).one()
    return Streak(events, attempts, since) if events else None


def backlog(endpoint: Endpoint, at_least: int) -> Backlog | None:
    """The backlog as of the last full pass, since quick passes see the failures and miss most successes."""
    end = counted_until(endpoint)
    size, persistent, since = db.session.execute(
        sa.select(
            sa.func.count(),
            sa.func.count().filter(Delivery.attempt_count >= persistent_attempts(endpoint)),
            sa.func.min(Delivery.created_at),
        )
        .where(Delivery.endpoint_id == endpoint.id, Delivery.status == DeliveryStatus.RETRYING)
        .where(Delivery.created_at >= end - RECENT, Delivery.created_at < end)
    ).one()
    if size < at_least:
        return None
    return Backlog(tallies.between([endpoint], end - RECENT, end).total(), size, persistent, since)


def uncounted_retrying(endpoint: Endpoint, least_attempts: int) -> int:
    """How many of the retrying deliveries came after the last full pass began."""
    query = sa.select(sa.func.count()).where(
        Delivery.endpoint_id == endpoint.id,
        Delivery.status == DeliveryStatus.RETRYING,
        Delivery.created_at >= counted_until(endpoint),
        Delivery.attempt_count >= least_attempts,
    )
    return db.session.scalar(query) or 0


def stuck_events(endpoint: Endpoint, attempts: int, failed_since: datetime) -> StuckEvents | None:
    """The retrying deliveries that have failed that many times, and once since then."""
    if (found := retrying.failed_since(endpoint, failed_since, attempts=attempts)) is None:
        return None
    row = found.oldest
    failure = _failure(endpoint, row.error, row.created_at, row.failed_at, row.attempt_count)
    return StuckEvents(found.countdown, failure)


def is_attempting(endpoint: Endpoint, attempts: int) -> bool:
    """Whether an attempt is under way at a delivery that has had that many."""
    query = sa.select(Delivery.id).where(
        Delivery.endpoint_id == endpoint.id, Delivery.status.in_(WAITING), Delivery.attempt_count >= attempts
    )
    return db.session.scalar(query.limit(1)) is not None


def newest_dead_letter(endpoint: Endpoint) -> tuple[int, Failure] | None:
    """The key and the failure of the unresolved dead letter that was stored last."""
    newest = sa.select(sa.func.max(Chain.id)).where(
        Chain.endpoint_id == endpoint.id, Chain.state.in_(UNRESOLVED)
    )
    if (key := db.session.scalar(newest)) is None:
        return None
    chain = db.session.get_one(Chain, key)
    return key, _failure(endpoint, chain.error, chain.occurred_at, chain.failed_at)


def dead_letter_causes(endpoint: Endpoint, after_key: int) -> set[str]:
    """The causes of the unresolved dead letters that were stored after that one."""
    keys = sa.select(Chain.cause).where(Chain.endpoint_id == endpoint.id, Chain.state.in_(UNRESOLVED))
    return set(db.session.scalars(keys.where(Chain.id > after_key).distinct()))


def undelivered(stats: EndpointStats, since: datetime) -> Undelivered:
    totals = tallies.by_status(tallies.between([stats.endpoint], since, None))
    return Undelivered(stats.in_retry, stats.unresolved, *(totals[status] for status in ABANDONED))


def lost_since(endpoint: Endpoint, since: datetime) -> bool:
    """Whether an event of that time or later has ended without being seen to reach the app."""
    dead = sa.select(Chain.id).where(
        Chain.endpoint_id == endpoint.id,
        Chain.state.in_([*UNRESOLVED, ChainState.DISMISSED]),
        Chain.occurred_at >= since,
    )
    abandoned = sa.select(Delivery.id).where(
        Delivery.endpoint_id == endpoint.id, Delivery.status.in_(ABANDONED), Delivery.created_at >= since
    )
    return any(db.session.scalar(each.limit(1)) is not None for each in (dead, abandoned))


def accepted_losses(readings: Readings) -> int:
    """How many deliveries the provider's lists lack with an operator's consent."""
    ours = among(Delivery.endpoint_id, readings.every_endpoint)
    return (
        db.session.scalar(sa.select(sa.func.count()).where(ours, Delivery.absence == Absence.ACCEPTED)) or 0
    )


def _failure(
    endpoint: Endpoint, error: ErrorText | None, at: datetime, failed_at: datetime | None, attempts: int = 0
) -> Failure:
    key, text = (error.cause, error.text) if error else (NO_ERROR, "")
    return Failure(endpoint, key, text, at, failed_at or at, attempts)
