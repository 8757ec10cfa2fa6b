"""The words in which matches and outcomes are given."""

from collections.abc import Iterable
from enum import StrEnum, auto
from functools import cached_property


class Strength(StrEnum):
    EXACT = auto()
    """The provider's own id links the two."""
    UNIQUE = auto()
    GROUP = auto()
    """Its event is one of a known set, whose deliveries all had the same outcome."""
    NONE = auto()


class MatchStatus(StrEnum):
    """A delivery's match: its strength, or why it has none."""

    EXACT = auto()
    UNIQUE = auto()
    GROUP = auto()
    AMBIGUOUS = auto()
    """Its event is among the candidates, but what became of each of those is not known."""
    INCOMPLETE = auto()
    """Capture lacks an event that could be its own."""
    UNSETTLED = auto()
    """A rival could still turn up in the next full pass."""
    OUT_OF_STEP = auto()
    """An earlier delivery has no partner, so one event's deliveries may lie further apart than is assumed."""
    NOT_COVERED = auto()
    NOT_CAPTURED = auto()
    EXPIRED = auto()

    @cached_property
    def strength(self) -> Strength:
        return Strength.__members__.get(self.name, Strength.NONE)

    @property
    def has_its_event(self) -> bool:
        """Whether the delivery's own event is surely among its candidates."""
        return self.strength is not Strength.NONE or self is MatchStatus.AMBIGUOUS


class Doubt(StrEnum):
    """Why the deliveries near an event say nothing sure about it."""

    UNSETTLED = auto()
    OUT_OF_STEP = auto()
    UNEVEN = auto()
    """There are more events than deliveries, so its own may not be among them."""
    COPY = auto()
    """It is a twin: capture got the same body under another id, and only that one counts."""


class ArrivalStatus(StrEnum):
    """Whether the provider has got an event to an endpoint."""

    ARRIVED = auto()
    UNDER_WAY = auto()
    MISSED = auto()
    UNCERTAIN = auto()
    NO_DELIVERY = auto()


class OriginalOutcome(StrEnum):
    """What became of an original delivery, its redeliveries included."""

    ON_TIME = auto()
    LATE = auto()
    RECOVERED = auto()
    ELSEWHERE = auto()
    """Its event arrived at another endpoint of the same app, during a move."""
    PENDING = auto()
    """No attempt has failed yet."""
    RETRYING = auto()
    REDELIVERING = auto()
    UNCONFIRMED = auto()
    DEAD = auto()
    CANCELLED = auto()
    DISMISSED = auto()
    REPLAYED = auto()
    """The provider never delivered it, and Hookwatch's own copy recovered it."""

    @property
    def arrival(self) -> ArrivalStatus:
        return _ARRIVALS.get(self, ArrivalStatus.MISSED)


UNAFFECTED = frozenset({OriginalOutcome.ON_TIME, OriginalOutcome.PENDING})
_ARRIVALS = {
    OriginalOutcome.ON_TIME: ArrivalStatus.ARRIVED,
    OriginalOutcome.LATE: ArrivalStatus.ARRIVED,
    OriginalOutcome.RECOVERED: ArrivalStatus.ARRIVED,
    OriginalOutcome.ELSEWHERE: ArrivalStatus.ARRIVED,
    OriginalOutcome.PENDING: ArrivalStatus.UNDER_WAY,
    OriginalOutcome.RETRYING: ArrivalStatus.UNDER_WAY,
    OriginalOutcome.REDELIVERING: ArrivalStatus.UNDER_WAY,
    OriginalOutcome.UNCONFIRMED: ArrivalStatus.UNCERTAIN,
}


def arrival_of(possible: Iterable[OriginalOutcome]) -> ArrivalStatus:
    """An event's arrival is known when every delivery that could be its own agrees on it."""
    first, *others = {each.arrival for each in possible} or {ArrivalStatus.NO_DELIVERY}
    return ArrivalStatus.UNCERTAIN if others else first
