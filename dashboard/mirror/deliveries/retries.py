"""Forecasts, from a provider's retry schedule, when failing deliveries become dead letters."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from dashboard.providers.retry_schedule import RetrySchedule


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


def last_attempt(
    next_attempt: datetime, attempts_made: int, max_attempts: int, schedule: RetrySchedule
) -> Window:
    """When a delivery becomes a dead letter, if every attempt fails."""
    shortest, longest = schedule.time_between(attempts_made + 1, max_attempts)
    return Window(next_attempt + shortest, next_attempt + longest)


def countdown(cohorts: Iterable[Cohort], now: datetime, schedule: RetrySchedule) -> Countdown | None:
    """An attempt that is overdue is taken to be about to happen."""
    cohorts = list(cohorts)
    if not cohorts:
        return None

    def end(cohort: Cohort, next_attempt: datetime) -> Window:
        return last_attempt(max(next_attempt, now), cohort.attempts_made, cohort.max_attempts, schedule)

    leaders = [end(cohort, cohort.next_attempts.earliest) for cohort in cohorts]
    return Countdown(
        size=sum(cohort.size for cohort in cohorts),
        first_dead_letter=Window(
            min(each.earliest for each in leaders), min(each.latest for each in leaders)
        ),
        all_dead_by=max(end(cohort, cohort.next_attempts.latest).latest for cohort in cohorts),
        last_retry=max(now, *(cohort.next_attempts.latest for cohort in cohorts)),
    )
