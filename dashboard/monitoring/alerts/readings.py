"""Reads from the mirror what the rules go by. No query's cost follows the length of the history."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from dashboard.audit.models import OUTSIDE, Entry
from dashboard.core import clock
from dashboard.core.database import EPOCH, db, unindexed
from dashboard.ledger.models import Kind
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import causes, health, problems, tallies
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.deliveries.models import OWED, Chain, ChainState, Delivery, ErrorText, Grain, Tally
from dashboard.mirror.deliveries.problems import Problem
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts.judging import PERSISTENT_ATTEMPTS, RECENT, Backlog, Streak
from dashboard.providers.values import DeliveryStatus

LONGEST_STREAK = 1000
ABANDONED = (DeliveryStatus.CANCELLED, DeliveryStatus.UNKNOWN)


@dataclass(frozen=True)
class Debt:
    count: int
    newest_id: int
    since: datetime


def counted_until(endpoint: Endpoint) -> datetime:
    """When its last full pass began, if that time can be trusted."""
    return clock.trusted(endpoint.counted_until) or EPOCH


def streak(endpoint: Endpoint) -> Streak | None:
    """Both times are the provider's. Counting stops at `LONGEST_STREAK`."""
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
    """It stops at the last full pass, since quick passes see the failures and miss most successes."""
    end = counted_until(endpoint)
    retrying, persistent, since = db.session.execute(
        sa.select(
            sa.func.count(),
            sa.func.count().filter(Delivery.attempt_count >= PERSISTENT_ATTEMPTS),
            sa.func.min(Delivery.created_at),
        )
        .where(Delivery.endpoint_id == endpoint.id, Delivery.status == DeliveryStatus.RETRYING)
        .where(Delivery.created_at >= end - RECENT, Delivery.created_at < end)
    ).one()
    if retrying < at_least:
        return None
    return Backlog(tallies.between([endpoint], end - RECENT, end).total(), retrying, persistent, since)


def uncounted_retrying(endpoint: Endpoint, least_attempts: int) -> int:
    """Those that came after the last full pass began."""
    retrying = sa.select(sa.func.count()).where(
        Delivery.endpoint_id == endpoint.id,
        Delivery.status == DeliveryStatus.RETRYING,
        Delivery.created_at >= counted_until(endpoint),
        Delivery.attempt_count >= least_attempts,
    )
    return db.session.scalar(retrying) or 0


def waiting(endpoint: Endpoint, *conditions: sa.ColumnElement[bool]) -> tuple[int, datetime] | None:
    """How many deliveries are pending or under way, and since when."""
    count, since = db.session.execute(
        sa.select(sa.func.count(), sa.func.min(Delivery.created_at)).where(
            Delivery.endpoint_id == endpoint.id, Delivery.status.in_(health.WAITING), *conditions
        )
    ).one()
    return (count, since) if count else None


def retries_under_way(endpoint: Endpoint) -> int:
    found = waiting(endpoint, health.HAS_FAILED)
    return found[0] if found else 0


def last_failure(endpoint: Endpoint) -> datetime | None:
    failures = sa.select(Delivery.failed_at).where(
        Delivery.endpoint_id == endpoint.id, Delivery.failed_at.is_not(None)
    )
    return db.session.scalar(failures.order_by(Delivery.failed_at.desc()).limit(1))


def oldest_retrying(endpoint: Endpoint, *conditions: sa.ColumnElement[bool]) -> Delivery | None:
    retrying = sa.select(Delivery).filter_by(endpoint_id=endpoint.id, status=DeliveryStatus.RETRYING)
    return db.session.scalar(retrying.where(*conditions).order_by(Delivery.created_at).limit(1))


def debt(endpoint: Endpoint) -> Debt | None:
    count, newest_id, since = db.session.execute(
        sa.select(sa.func.count(), sa.func.max(Chain.id), sa.func.min(Chain.occurred_at)).where(
            Chain.endpoint_id == endpoint.id, Chain.state.in_(OWED)
        )
    ).one()
    return Debt(count, newest_id, since) if count else None


def lost_since(endpoint: Endpoint, since: datetime) -> bool:
    """Whether an event of that time or later has ended without being seen to reach the app."""
    dead = sa.select(Chain.id).where(
        Chain.endpoint_id == endpoint.id,
        Chain.state.in_([*OWED, ChainState.DISMISSED]),
        Chain.occurred_at >= since,
    )
    abandoned = sa.select(Delivery.id).where(
        Delivery.endpoint_id == endpoint.id, Delivery.status.in_(ABANDONED), Delivery.created_at >= since
    )
    return any(db.session.scalar(each.limit(1)) is not None for each in (dead, abandoned))


def owed_causes(endpoint: Endpoint, after_id: int) -> set[str]:
    keys = sa.select(Chain.cause).where(Chain.endpoint_id == endpoint.id, Chain.state.in_(OWED))
    return set(db.session.scalars(keys.where(Chain.id > after_id).distinct()))


def latest_cause(endpoint: Endpoint) -> Cause:
    return problems.latest_causes([endpoint]).get(endpoint) or causes.describe(causes.NO_ERROR)


def cause_of_delivery(delivery: Delivery) -> Cause:
    return _cause(delivery.endpoint, delivery.error, delivery.created_at, delivery.failed_at)


def cause_of_chain(chain_id: int) -> Cause:
    chain = db.session.get_one(Chain, chain_id)
    return _cause(chain.endpoint, chain.error, chain.occurred_at, chain.failed_at)


def traffic_span(endpoint: Endpoint) -> tuple[datetime, datetime] | None:
    """The hour of its first delivery, and the time of its last."""
    hours = sa.select(Tally.hour).filter_by(grain=Grain.HOUR, endpoint_id=endpoint.id).limit(1)
    first = db.session.scalar(hours.order_by(Tally.hour))
    last = db.session.scalar(hours.where(Tally.count > 0).order_by(Tally.hour.desc()))
    if first is None or last is None:
        return None
    in_that_hour = tallies.created_between([endpoint], tallies.start_of(last), tallies.start_of(last + 1))
    newest = sa.select(Delivery.created_at).where(*in_that_hour).order_by(Delivery.created_at.desc())
    return tallies.start_of(first), db.session.scalar(newest.limit(1)) or tallies.start_of(last)


def outside_changes(connection: Connection, after_id: int) -> list[Entry]:
    """To endpoints alone. Those are written under one lock, so on PostgreSQL too they commit in order of id."""
    # SQLite must keep to the index by actor: a job writes an entry for each redelivery.
    query = sa.select(Entry).filter_by(actor=OUTSIDE, connection_id=connection.id)
    query = query.where(unindexed(Entry.id) > after_id, Entry.action != Kind.REDELIVER)
    return sorted(db.session.scalars(query), key=lambda entry: entry.id)


def loss_accepted_since(connection: Connection, since: datetime) -> bool:
    accepted = sa.select(Entry.id).filter_by(action="sync.accept_missing", connection_id=connection.id)
    return db.session.scalar(accepted.where(Entry.at >= since).limit(1)) is not None


def _cause(endpoint: Endpoint, error: ErrorText | None, at: datetime, failed_at: datetime | None) -> Cause:
    key, text = (error.cause, error.text) if error else (causes.NO_ERROR, "")
    return Problem(endpoint, key, text, at, failed_at or at).cause
