"""Keeps and reads an index of the deliveries that await a retry, so that no page regroups an outage's rows.

Counts come from a tally, and each time is one step into an index.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core import clock
from dashboard.core.database import EPOCH, Model, batches, db, table, unindexed, upsert
from dashboard.mirror.deliveries import retries
from dashboard.mirror.deliveries.causes import NO_ERROR
from dashboard.mirror.deliveries.models import Delivery, ErrorText
from dashboard.mirror.deliveries.retries import Cohort, Countdown, Window
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus


class Retry(Model):
    """A delivery that awaits a retry, for as long as it does."""

    __tablename__ = "retries"
    __table_args__ = (
        sa.Index("ix_retries_by_due", "endpoint_id", "attempt_count", "max_attempts", "due_at"),
        sa.Index("ix_retries_by_cause", "endpoint_id", "cause", "created_at"),
        sa.Index("ix_retries_by_failure", "endpoint_id", "cause", "failed_at"),
    )

    delivery_id: Mapped[int] = mapped_column(sa.ForeignKey("deliveries.id"), primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    cause: Mapped[str]
    event_type: Mapped[str]
    attempt_count: Mapped[int]
    max_attempts: Mapped[int]
    created_at: Mapped[datetime]
    failed_at: Mapped[datetime]
    due_at: Mapped[datetime]
    """The time of its next attempt, or of its last if the provider gives none."""


class RetryTally(Model):
    """How many of an endpoint's retries are alike. No row has a count of zero."""

    __tablename__ = "retry_tallies"
    __table_args__ = ({"sqlite_with_rowid": False},)

    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    cause: Mapped[str] = mapped_column(primary_key=True)
    event_type: Mapped[str] = mapped_column(primary_key=True)
    attempt_count: Mapped[int] = mapped_column(primary_key=True)
    max_attempts: Mapped[int] = mapped_column(primary_key=True)
    count: Mapped[int]


@dataclass(frozen=True)
class SomeRetries:
    """Some of an endpoint's retries, with the oldest of them."""

    countdown: Countdown
    oldest: Delivery


_CELL = tuple(column.name for column in table(RetryTally).primary_key)
_FAILED_AT = sa.func.coalesce(Delivery.failed_at, Delivery.created_at)
_FROM_DELIVERIES = sa.select(
    Delivery.id,
    Delivery.endpoint_id,
    sa.func.coalesce(ErrorText.cause, NO_ERROR),
    Delivery.event_type,
    Delivery.attempt_count,
    Delivery.max_attempts,
    Delivery.created_at,
    _FAILED_AT,
    sa.func.coalesce(Delivery.next_attempt_at, _FAILED_AT),
).outerjoin(ErrorText)

_COHORT = (RetryTally.endpoint_id, RetryTally.attempt_count, RetryTally.max_attempts)
_IN_COHORT = [getattr(Retry, column.key) == column for column in _COHORT]
_COHORTS = (
    sa.select(
        *_COHORT,
        sa.func.sum(RetryTally.count),
        sa.select(sa.func.min(Retry.due_at)).where(*_IN_COHORT).scalar_subquery(),
        sa.select(sa.func.max(Retry.due_at)).where(*_IN_COHORT).scalar_subquery(),
    )
    .where(RetryTally.endpoint_id.in_(sa.bindparam("endpoints", expanding=True)))
    .group_by(*_COHORT)
)


def refresh(endpoint: Endpoint, provider_ids: Collection[str]) -> None:
    """Follow a write of deliveries that are retrying, or were until then. The caller holds the endpoint's lock."""
    rows, changes = table(Retry), Counter[tuple[object, ...]]()
    db.session.flush()
    for batch in batches(provider_ids):
        written = (Delivery.provider_id.in_(batch), unindexed(Delivery.endpoint_id) == endpoint.id)
        before = rows.delete().where(Retry.delivery_id.in_(sa.select(Delivery.id).where(*written)))
        still = _FROM_DELIVERIES.where(*written, unindexed(Delivery.status) == DeliveryStatus.RETRYING)
        after = rows.insert().from_select(rows.c.keys(), still)
        changes.subtract(map(tuple, db.session.execute(before.returning(*rows.c[_CELL]))))
        changes.update(map(tuple, db.session.execute(after.returning(*rows.c[_CELL]))))
    if cells := [dict(zip(_CELL, cell, strict=True), count=n) for cell, n in changes.items() if n]:
        insert = upsert(RetryTally)
        added = {"count": RetryTally.count + insert.excluded["count"]}
        db.session.execute(insert.on_conflict_do_update(index_elements=_CELL, set_=added), cells)
        db.session.execute(table(RetryTally).delete().filter_by(endpoint_id=endpoint.id, count=0))


def countdowns(endpoints: Collection[Endpoint]) -> dict[Endpoint, Countdown]:
    """For each endpoint that has a retry."""
    cohorts = defaultdict(list)
    rows = db.session.execute(_COHORTS, {"endpoints": [each.id for each in endpoints]}) if endpoints else ()
    for endpoint_id, made, most, size, first, last in rows:
        cohorts[endpoint_id].append(Cohort(size, made, most, Window(first, last)))
    return {each: found for each in endpoints if (found := _countdown(each, cohorts[each.id]))}


def countdown_between(endpoint: Endpoint, first: datetime, last: datetime, *, size: int) -> Countdown | None:
    """For the retries that were created in that time, of which the caller knows the number."""
    due = sa.select(Retry.due_at).where(*_IN_COHORT, Retry.created_at.between(first, last)).limit(1)
    ends = (due.order_by(order).scalar_subquery() for order in (Retry.due_at, Retry.due_at.desc()))
    query = sa.select(*_COHORT[1:], *ends).where(RetryTally.endpoint_id == endpoint.id).group_by(*_COHORT)
    rows = db.session.execute(query)
    found = _countdown(endpoint, [Cohort(0, made, most, Window(*due)) for made, most, *due in rows if due[0]])
    return replace(found, size=size) if found else None


def failed_since(endpoint: Endpoint, since: datetime = EPOCH, *, attempts: int = 0) -> SomeRetries | None:
    """The retries that have failed since then, and that many times. It reads each of them."""
    chosen = (Retry.endpoint_id == endpoint.id, Retry.attempt_count >= attempts, Retry.failed_at >= since)
    cohort = (Retry.attempt_count, Retry.max_attempts)
    rows = db.session.execute(
        sa.select(*cohort, sa.func.count(), sa.func.min(Retry.due_at), sa.func.max(Retry.due_at))
        .where(*chosen)
        .group_by(*cohort)
    )
    cohorts = [Cohort(size, made, most, Window(first, last)) for made, most, size, first, last in rows]
    if (countdown := _countdown(endpoint, cohorts)) is None:
        return None
    first_key = sa.select(Retry.delivery_id).where(*chosen).order_by(Retry.created_at).limit(1)
    oldest = db.session.scalar(sa.select(Delivery).where(Delivery.id == first_key.scalar_subquery()))
    return SomeRetries(countdown, oldest) if oldest else None


def _countdown(endpoint: Endpoint, cohorts: list[Cohort]) -> Countdown | None:
    return retries.countdown(cohorts, clock.now(), endpoint.connection.profile.retries)
