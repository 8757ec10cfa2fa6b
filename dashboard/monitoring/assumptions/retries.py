"""Compares deliveries with the retry schedule that Hookwatch's forecasts use."""

from dataclasses import dataclass
from datetime import timedelta

from dashboard.core.i18n import duration
from dashboard.core.text import plural
from dashboard.mirror.deliveries.retries import RETRY_SPAN, last_attempt
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

ROUNDING = timedelta(seconds=2)
LONGEST_ATTEMPT = timedelta(seconds=15)
"""A wait may be counted from the end of an attempt whose start is recorded."""


@dataclass
class RetryTally:
    compared: int = 0
    different: int = 0
    example: str | None = None

    def add(self, row: RemoteDelivery) -> None:
        if row.status not in (DeliveryStatus.RETRYING, DeliveryStatus.DEAD_LETTER) or not row.last_attempt_at:
            return
        if row.status is DeliveryStatus.DEAD_LETTER:
            difference = _death_difference(row, row.last_attempt_at - row.created_at)
        elif row.next_attempt_at and row.attempt_count:
            difference = _wait_difference(row, row.next_attempt_at - row.last_attempt_at)
        else:
            return
        self.compared += 1
        self.different += difference is not None
        self.example = self.example or difference


def _wait_difference(row: RemoteDelivery, wait: timedelta) -> str | None:
    shortest, longest = _waits(row, row.attempt_count, row.attempt_count + 1)
    if not shortest - ROUNDING <= wait <= longest + LONGEST_ATTEMPT:
        expected = f"{duration(shortest)} to {duration(longest)}"
        return f"waits {duration(wait)} after attempt {row.attempt_count}, and not {expected}"
    if _waits(row, 1, row.max_attempts)[1] > RETRY_SPAN:
        return f"has {row.max_attempts} attempts, which can take over {duration(RETRY_SPAN)}"
    return None


def _death_difference(row: RemoteDelivery, lifetime: timedelta) -> str | None:
    if row.attempt_count != row.max_attempts:
        return (
            f"became a dead letter after {plural(row.attempt_count, 'attempt')}, and not {row.max_attempts}"
        )
    shortest, longest = _waits(row, 1, row.max_attempts)
    if not shortest - ROUNDING <= lifetime <= RETRY_SPAN:
        expected = f"{duration(shortest)} to {duration(longest)}"
        return f"became a dead letter after {duration(lifetime)}, and not {expected}"
    return None


def _waits(row: RemoteDelivery, first: int, last: int) -> tuple[timedelta, timedelta]:
    """The least and the most time from attempt number `first` to attempt number `last`."""
    window = last_attempt(row.created_at, attempts_made=first - 1, max_attempts=last)
    return window.earliest - row.created_at, window.latest - row.created_at
