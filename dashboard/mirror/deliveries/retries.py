"""The provider's retry schedule, and what it implies for deliveries that keep failing.

A wait is 30 s, doubled after each failure, give or take 20%, and at most 24 h.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(hours=24)
JITTER = 0.2
LONGEST_ATTEMPT = timedelta(seconds=60)
"""A request may have been signed this long before its attempt ended."""
RETRY_SPAN = timedelta(hours=6)
"""No delivery is still being retried at this age."""


@dataclass(frozen=True)
class Window:
    earliest: datetime
    latest: datetime


@dataclass(frozen=True)
class Cohort:
    """Retrying deliveries that have made the same number of attempts."""

    size: int
    attempts_made: int
    max_attempts: int
    next_attempts: Window


@dataclass(frozen=True)
class Countdown:
    size: int
    first_dead_letter: Window
    all_dead_by: datetime
    last_retry: datetime
    """When the last of them is next tried: all have arrived by then, if the receiver is well."""


def last_attempt(next_attempt: datetime, attempts_made: int, max_attempts: int) -> Window:
    """When a delivery becomes a dead letter, if every attempt fails."""
    waits = sum((_wait_after(number) for number in range(attempts_made + 1, max_attempts)), timedelta())
    return Window(next_attempt + waits * (1 - JITTER), next_attempt + waits * (1 + JITTER))


def countdown(cohorts: Iterable[Cohort], now: datetime) -> Countdown | None:
    """An attempt that is overdue is taken to be about to happen."""
    cohorts = list(cohorts)
    if not cohorts:
        return None

    def end(cohort: Cohort, next_attempt: datetime) -> Window:
        return last_attempt(max(next_attempt, now), cohort.attempts_made, cohort.max_attempts)

    leaders = [end(cohort, cohort.next_attempts.earliest) for cohort in cohorts]
    return Countdown(
        size=sum(cohort.size for cohort in cohorts),
        first_dead_letter=Window(
            min(each.earliest for each in leaders), min(each.latest for each in leaders)
        ),
        all_dead_by=max(end(cohort, cohort.next_attempts.latest).latest for cohort in cohorts),
        last_retry=max(now, *(cohort.next_attempts.latest for cohort in cohorts)),
    )


def _wait_after(attempt: int) -> timedelta:
    return min(FIRST_WAIT * (1 << min(attempt - 1, 20)), LONGEST_WAIT)
