"""What became of an event at an endpoint, and how long it took. A redelivery is not a second event."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from datetime import timedelta
from enum import StrEnum

from dashboard.mirror.deliveries.models import UNRESOLVED, ChainState
from dashboard.providers.values import DeliveryStatus


class DeliveryOutcome(StrEnum):
    FIRST_TIME = "first_time"
    LATE = "late"
    """Delivered by one of the provider's own retries."""
    RECOVERED = "recovered"
    WAITING = "waiting"
    """Its first attempt has not finished."""
    RETRYING = "retrying"
    UNRESOLVED = "unresolved"
    DISMISSED = "dismissed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


LOST = (DeliveryOutcome.UNRESOLVED, DeliveryOutcome.DISMISSED, DeliveryOutcome.CANCELLED)
"""The provider has stopped trying, and the app does not have the event."""
OF_CHAINS = (DeliveryOutcome.RECOVERED, DeliveryOutcome.UNRESOLVED, DeliveryOutcome.DISMISSED)
"""All that is known where a provider lists no deliveries."""

NO_DELAY = -1
"""The event has not arrived, or the provider did not say when."""
DELAYS = (*range(10), *(digits * 10**power for power in range(14) for digits in range(10, 100)))
"""A delay is kept in milliseconds, rounded up to two significant digits. The last is longer than any calendar."""
_LIMITS = tuple(delay * 1000 for delay in DELAYS)

_UNFINISHED = (DeliveryOutcome.WAITING, DeliveryOutcome.RETRYING)
_OF_STATUS: dict[str, tuple[DeliveryOutcome, DeliveryOutcome]] = {
    DeliveryStatus.DELIVERED: (DeliveryOutcome.FIRST_TIME, DeliveryOutcome.LATE),
    DeliveryStatus.PENDING: _UNFINISHED,
    DeliveryStatus.DELIVERING: _UNFINISHED,
    DeliveryStatus.RETRYING: (DeliveryOutcome.RETRYING,) * 2,
    DeliveryStatus.CANCELLED: (DeliveryOutcome.CANCELLED,) * 2,
    DeliveryStatus.UNKNOWN: (DeliveryOutcome.UNKNOWN,) * 2,
}
"""Before a second attempt, and from then on."""
_OF_STATE = {
    ChainState.RECOVERED: DeliveryOutcome.RECOVERED,
    ChainState.DISMISSED: DeliveryOutcome.DISMISSED,
    **dict.fromkeys(UNRESOLVED, DeliveryOutcome.UNRESOLVED),
}


def of_delivery(status: str, retried: bool) -> DeliveryOutcome | None:
    """Of an event's first delivery. A dead letter has none, since its chain speaks for it."""
    return _OF_STATUS[status][retried] if status in _OF_STATUS else None


def of_chain(
    state: ChainState, first_status: DeliveryStatus | None, micros_to_recover: int | None = None
) -> Iterator[tuple[DeliveryOutcome, int, int]]:
    """What a chain adds to the counts: each outcome and delay, with its change.

    It takes the place of a first delivery that was cancelled or is unknown. It adds nothing to one that was
    delivered or still may be.
    """
    if replaces := first_status in (DeliveryStatus.CANCELLED, DeliveryStatus.UNKNOWN):
        yield DeliveryOutcome(str(first_status)), NO_DELAY, -1
    if replaces or first_status in (None, DeliveryStatus.DEAD_LETTER):
        yield _OF_STATE[state], rounded_delay(micros_to_recover), 1


def rounded_delay(micros: int | None) -> int:
    return NO_DELAY if micros is None else DELAYS[bisect_left(_LIMITS, micros)]


def percentile(delays: Mapping[int, int], percent: int) -> timedelta | None:
    """The least delay within which that share of the counted events arrived."""
    remaining = -(-sum(delays.values()) * percent // 100)
    for delay in sorted(delays):
        if delays[delay] and (remaining := remaining - delays[delay]) <= 0:
            return timedelta(milliseconds=delay)
    return None
