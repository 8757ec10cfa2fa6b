"""A delivery's attempts, saying only what is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from dashboard.mirror.deliveries import retries
from dashboard.mirror.deliveries.models import Attempt, Delivery
from dashboard.providers.values import UNFINISHED, DeliveryStatus


class TimelineMark(StrEnum):
    FAILED = "failed"
    DELIVERED = "delivered"
    UNCLEAR = "unclear"
    NOT_OBSERVED = "not_observed"
    UNDER_WAY = "under_way"
    NEXT = "next"
    DEADLINE = "deadline"


@dataclass(frozen=True)
class TimelineItem:
    mark: TimelineMark
    first: int
    last: int
    at: datetime | None = None
    until: datetime | None = None
    error: str | None = None


def timeline(delivery: Delivery, earlier: Sequence[Attempt]) -> list[TimelineItem]:
    seen = [
        TimelineItem(
            TimelineMark.FAILED,
            each.number,
            each.number,
            each.at,
            error=each.error.text if each.error else None,
        )
        for each in earlier
    ]
    if delivery.attempt_count:
        seen.append(_latest(delivery))
    return [*_with_gaps(seen), *_ahead(delivery)]


def _latest(delivery: Delivery) -> TimelineItem:
    number, at = delivery.attempt_count, delivery.last_attempt_at
    if delivery.status is DeliveryStatus.DELIVERED:
        return TimelineItem(TimelineMark.DELIVERED, number, number, at)
    error = delivery.error.text if delivery.error else None
    return TimelineItem(
        TimelineMark.FAILED if delivery.failed_at else TimelineMark.UNCLEAR, number, number, at, error=error
    )


def _with_gaps(seen: list[TimelineItem]) -> Iterator[TimelineItem]:
    expected = 1
    for step in seen:
        if step.first > expected:
            yield TimelineItem(TimelineMark.NOT_OBSERVED, expected, step.first - 1)
        yield step
        expected = step.last + 1


def _ahead(delivery: Delivery) -> Iterator[TimelineItem]:
    if delivery.status not in UNFINISHED:
        return
    number, most = delivery.attempt_count + 1, delivery.max_attempts
    if delivery.status is DeliveryStatus.DELIVERING:
        yield TimelineItem(TimelineMark.UNDER_WAY, number, number)
        return
    yield TimelineItem(TimelineMark.NEXT, number, number, delivery.next_attempt_at)
    if delivery.status is DeliveryStatus.RETRYING and delivery.next_attempt_at:
        schedule = delivery.endpoint.connection.profile.retries
        end = retries.last_attempt(delivery.next_attempt_at, delivery.attempt_count, most, schedule)
        yield TimelineItem(TimelineMark.DEADLINE, most, most, end.earliest, end.latest)
