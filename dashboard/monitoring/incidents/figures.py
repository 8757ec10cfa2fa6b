"""What an incident's events came to. The figures of two periods add up, and one can be taken out again."""

import operator
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import TypeAdapter

from dashboard.mirror.payments import money
from dashboard.mirror.payments.money import MoneyTotal


class IncidentOutcome(StrEnum):
    """What has become of an event that an incident affected."""

    RETRYING = "retrying"
    LATE = "late"
    RECOVERED = "recovered"
    DISMISSED = "dismissed"
    OPEN = "open"
    """A dead letter that can be sent now."""
    REDELIVERING = "redelivering"
    UNCONFIRMED = "unconfirmed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


DEAD = (IncidentOutcome.OPEN, IncidentOutcome.REDELIVERING, IncidentOutcome.UNCONFIRMED)
"""The unresolved ones that are rows of the queue."""


@dataclass(frozen=True)
class Figures:
    outcomes: Counter[IncidentOutcome] = field(default_factory=Counter)
    event_types: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)
    """By key. A late delivery has one only if a failed attempt was seen."""
    identified: int = 0
    """How many captured events are known to be among them."""
    undecided: int = 0
    """How many of those may or may not have arrived, since the deliveries that could be theirs differ."""
    amounts: list[MoneyTotal] = field(default_factory=list)
    missing: list[MoneyTotal] = field(default_factory=list)
    """The part of `amounts` that is known not to have arrived."""

    def __add__(self, other: "Figures") -> "Figures":
        return self._with(other, 1)

    def __sub__(self, other: "Figures") -> "Figures":
        return self._with(other, -1)

    @property
    def affected(self) -> int:
        return self.outcomes.total()

    @property
    def unidentified(self) -> int:
        return max(self.affected - self.identified, 0)

    def count(self, *outcomes: IncidentOutcome) -> int:
        return sum(self.outcomes[each] for each in outcomes)

    def _with(self, other: "Figures", sign: int) -> "Figures":
        combine = operator.add if sign > 0 else operator.sub
        return Figures(
            combine(self.outcomes, other.outcomes),
            combine(self.event_types, other.event_types),
            combine(self.causes, other.causes),
            self.identified + sign * other.identified,
            self.undecided + sign * other.undecided,
            _totals(self.amounts, other.amounts, sign),
            _totals(self.missing, other.missing, sign),
        )


AS_JSON = TypeAdapter(Figures)


def _totals(ours: Iterable[MoneyTotal], theirs: Iterable[MoneyTotal], sign: int) -> list[MoneyTotal]:
    """A minus sign would round to the default context, and `copy_negate` does not."""
    if sign < 0:
        theirs = (each._replace(events=-each.events, total=each.total.copy_negate()) for each in theirs)
    return [each for each in money.combine([*ours, *theirs]) if each.events]
