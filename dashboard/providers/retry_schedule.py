"""When a provider tries a failed delivery again, and when it gives up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class RetrySchedule:
    waits: Sequence[timedelta]
    """After the first failure, after the second, and so on. The last one repeats."""
    jitter: float
    """The share by which a wait may be shorter or longer."""
    max_attempts: int
    """For a delivery that does not give its own limit."""
    span: timedelta
    """No delivery is still being retried at this age."""

    @property
    def usual_span(self) -> timedelta:
        """From the first attempt to the last, without jitter."""
        return self._waits_between(1, self.max_attempts)

    def time_between(self, first: int, last: int) -> tuple[timedelta, timedelta]:
        """The least and the most time from attempt number `first` to attempt number `last`."""
        waits = self._waits_between(first, last)
        return waits * (1 - self.jitter), waits * (1 + self.jitter)

    def attempts_after(self, age: timedelta) -> int:
        """The number of the first attempt at this age or later, or else of the last one that is retried."""
        retried = range(1, self.max_attempts)
        return next(
            (each for each in retried if self._waits_between(1, each) >= age), max(retried, default=1)
        )

    def _waits_between(self, first: int, last: int) -> timedelta:
        waits = (self.waits[min(number, len(self.waits)) - 1] for number in range(max(first, 1), last))
        return sum(waits, timedelta())
