"""Compares deliveries with their provider's retry schedule, which Hookwatch's forecasts use."""

from dataclasses import dataclass
from datetime import timedelta

from dashboard.core.i18n import duration, ngettext
from dashboard.providers.retry_schedule import RetrySchedule
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

ROUNDING = timedelta(seconds=2)
ATTEMPT_ALLOWANCE = timedelta(seconds=15)
"""A wait may be counted from the end of an attempt whose start is recorded."""


@dataclass
class RetryCounts:
    """How many deliveries were compared with a provider's schedule, and how many differed."""

    schedule: RetrySchedule
    compared: int = 0
    different: int = 0
    example: str | None = None

    def add(self, row: RemoteDelivery) -> None:
        if row.status not in (DeliveryStatus.RETRYING, DeliveryStatus.DEAD_LETTER) or not row.last_attempt_at:
            return
        if row.status is DeliveryStatus.DEAD_LETTER:
            difference = _death_difference(self.schedule, row, row.last_attempt_at - row.created_at)
        elif row.next_attempt_at and row.attempt_count:
            difference = _wait_difference(self.schedule, row, row.next_attempt_at - row.last_attempt_at)
        else:
            return
        self.compared += 1
        self.different += difference is not None
        self.example = self.example or difference


def _wait_difference(schedule: RetrySchedule, row: RemoteDelivery, wait: timedelta) -> str | None:
    shortest, longest = schedule.time_between(row.attempt_count, row.attempt_count + 1)
    if not shortest - ROUNDING <= wait <= longest + ATTEMPT_ALLOWANCE:
        expected = f"{duration(shortest)} to {duration(longest)}"
        return f"waits {duration(wait)} after attempt {row.attempt_count}, and not {expected}"
    if schedule.time_between(1, row.max_attempts)[1] > schedule.span:
        return f"has {row.max_attempts} attempts, which can take over {duration(schedule.span)}"
    return None


def _death_difference(schedule: RetrySchedule, row: RemoteDelivery, lifetime: timedelta) -> str | None:
    if row.attempt_count != row.max_attempts:
        attempts = ngettext("%(num)s attempt", "%(num)s attempts", row.attempt_count)
        return f"became a dead letter after {attempts}, and not {row.max_attempts}"
    shortest, longest = schedule.time_between(1, row.max_attempts)
    if not shortest - ROUNDING <= lifetime <= schedule.span:
        expected = f"{duration(shortest)} to {duration(longest)}"
        return f"became a dead letter after {duration(lifetime)}, and not {expected}"
    return None
