"""Tells old rows that the provider drops in the normal way from a list that has been cut."""

from dataclasses import dataclass
from datetime import datetime, timedelta

LEAST_AGE = timedelta(days=1)
CLEAN_UP_SPAN = timedelta(days=2)
"""A provider may drop this much of its history in one clean-up."""
FEW = 10


@dataclass(frozen=True)
class Loss:
    """The rows that have left an endpoint's list since its last full pass."""

    rows: int
    oldest: datetime
    newest: datetime
    elapsed: timedelta
    """Since that pass."""
    rows_left: int
    oldest_left: datetime | None


def is_steady(loss: Loss, now: datetime, *, aged_before: bool, accepted_before: bool) -> bool:
    """Only a small part went, from the old end, and that end moved about as fast as time does.

    Once an operator has accepted that the list is short, it may also roll on at any age.
    """
    at_old_end = loss.oldest_left is None or loss.newest < loss.oldest_left
    old = loss.newest < now - LEAST_AGE or (accepted_before and loss.rows_left > 0)
    gradual = loss.newest - loss.oldest <= loss.elapsed + CLEAN_UP_SPAN
    last_of_a_quiet_endpoint = loss.rows <= FEW and aged_before
    small = loss.rows * 2 <= loss.rows_left
    return at_old_end and old and gradual and (small or last_of_a_quiet_endpoint)
