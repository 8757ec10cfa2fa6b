"""What a target can limit, and whether a month kept to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction

from dashboard.core.database import MICROSECOND
from dashboard.core.i18n import lazy_gettext
from dashboard.monitoring.reports.figures import MonthFigures


class Goal(StrEnum):
    FIRST_TIME = "first_time"
    LOST = "lost"
    DELAY = "delay"
    INCIDENT = "incident"

    @property
    def spec(self) -> "GoalSpec":
        return SPECS[self]


@dataclass(frozen=True)
class GoalSpec:
    label: str
    measure: Callable[[MonthFigures], Fraction | int | None]
    """In the unit of its limit."""
    most: int
    decimals: int = 0
    is_a_floor: bool = False


def _in_units(span: timedelta | None, **unit: int) -> Fraction | None:
    return None if span is None else Fraction(span // MICROSECOND, timedelta(**unit) // MICROSECOND)


SPECS = {
    Goal.FIRST_TIME: GoalSpec(
        lazy_gettext("Delivered first time, at least (percent)"),
        lambda month: month.first_time_share and 100 * month.first_time_share,
        most=100,
        decimals=3,
        is_a_floor=True,
    ),
    Goal.LOST: GoalSpec(lazy_gettext("Lost events, at most"), lambda month: month.lost, most=1_000_000),
    Goal.DELAY: GoalSpec(
        lazy_gettext("Delay at the 99th percentile, at most (seconds)"),
        lambda month: _in_units(month.delay(99), seconds=1),
        most=1_000_000,
        decimals=3,
    ),
    Goal.INCIDENT: GoalSpec(
        lazy_gettext("Longest incident, at most (minutes)"),
        lambda month: (
            _in_units(month.longest_incident, minutes=1) if month.incidents else month.incident_count
        ),
        most=100_000,
    ),
}

GoalLimits = Mapping[Goal, Decimal]


def judge(figures: MonthFigures, limits: GoalLimits) -> dict[Goal, bool | None]:
    """Whether each limit was kept. None where the month has no such figure."""
    return {goal: _keeps(goal.spec, figures, Fraction(limit)) for goal, limit in limits.items()}


def _keeps(spec: GoalSpec, figures: MonthFigures, limit: Fraction) -> bool | None:
    if (value := spec.measure(figures)) is None:
        return None
    return value >= limit if spec.is_a_floor else value <= limit
