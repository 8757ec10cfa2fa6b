"""Tells old rows that the provider drops in the normal way from a list that has been cut.

Each status is judged by itself, since a provider may keep its failures for longer than its successes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from dashboard.providers.values import DeliveryStatus

LEAST_AGE = timedelta(days=1)
COMMON_AGE = timedelta(weeks=4)
"""Many providers keep a row for no longer than this."""
CLEAN_UP_SPAN = timedelta(days=8)
"""A weekly clean-up drops this much of the history at once."""
FEW = 10
TOLERANCE = 0.75
"""A retention is learnt from rows that were dropped some time after they expired, so the true one is shorter."""

Retention = dict[str, float]
"""By status, the age in seconds at which a list is known to drop its rows."""


@dataclass(frozen=True)
class Loss:
    """The rows of one status that have left a list."""

    status: str
    rows: int
    oldest: datetime
    newest: datetime


@dataclass(frozen=True)
class ListChange:
    """What has left an endpoint's list since its last full pass, and what is still there."""

    losses: list[Loss]
    rows_left: int
    oldest_left: Mapping[str, datetime]
    """By status."""
    now: datetime
    elapsed: timedelta | None
    """Since the list was last compared with the mirror. None if it never was."""
    retention: Retention
    accepted_before: bool
    """An operator has accepted that the list is short."""

    def has_aged(self, loss: Loss) -> bool:
        """The rows went from the old end, either at the known age or as they would in a clean-up."""
        return self._is_at_old_end(loss) and (self._is_past_retention(loss) or self._is_clean_up(loss))

    def retention_shown(self) -> Retention:
        """What these losses show that was not known. A known age never creeps down by its own tolerance."""
        new = (each for each in self.losses if self.has_aged(each) and not self._is_past_retention(each))
        return retention_of({each.status: self.now - each.newest for each in new})

    def _is_at_old_end(self, loss: Loss) -> bool:
        return loss.status not in self.oldest_left or loss.newest < self.oldest_left[loss.status]

    def _is_past_retention(self, loss: Loss) -> bool:
        seconds = self.retention.get(loss.status) or max(self.retention.values(), default=None)
        return seconds is not None and (self.now - loss.newest).total_seconds() >= seconds * TOLERANCE

    def _is_clean_up(self, loss: Loss) -> bool:
        """Only a small part went, and the old end moved about as fast as time does."""
        age = self.now - loss.newest
        rolls_on = self.accepted_before and self.rows_left > 0
        if (age < LEAST_AGE and not rolls_on) or self._has_left_older_rows(loss):
            return False
        if self.elapsed is None:  # They may have gone over any length of time.
            return True
        gradual = loss.newest - loss.oldest <= self.elapsed + CLEAN_UP_SPAN
        small = sum(each.rows for each in self.losses) * 2 <= self.rows_left
        return gradual and (small or (loss.rows <= FEW and age >= COMMON_AGE))

    def _has_left_older_rows(self, loss: Loss) -> bool:
        """Successes expire first, so they date the list. Without any, the other rows date a young loss."""
        if success := self.oldest_left.get(DeliveryStatus.DELIVERED):
            return success <= loss.newest
        young = self.now - loss.newest < COMMON_AGE
        return young and any(other <= loss.newest for other in self.oldest_left.values())


def retention_of(ages: Mapping[str, timedelta]) -> Retention:
    """From the ages at which rows were dropped. Rows under a day old were cut off, and did not expire."""
    return {str(status): age.total_seconds() for status, age in ages.items() if age >= LEAST_AGE}
