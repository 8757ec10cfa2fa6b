"""An assumption about a provider, and what came of testing it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from dashboard.monitoring.assumptions.survey import Survey


class AssumptionStatus(StrEnum):
    HELD = "held"
    FAILED = "does not hold"
    NOT_SEEN = "could not be seen"


Observation = tuple[AssumptionStatus, str]
"""Its status, and what was seen."""


@dataclass(frozen=True)
class AssumptionResult:
    statement: str
    status: AssumptionStatus
    seen: str
    meaning: str


@dataclass(frozen=True)
class Assumption:
    statement: str
    observe: Callable[[Survey], Observation]
    if_held: str
    if_failed: str
    if_not_seen: str

    def evaluate(self, survey: Survey) -> AssumptionResult:
        status, seen = self.observe(survey)
        meanings = {
            AssumptionStatus.HELD: self.if_held,
            AssumptionStatus.FAILED: self.if_failed,
            AssumptionStatus.NOT_SEEN: self.if_not_seen,
        }
        return AssumptionResult(self.statement, status, seen, meanings[status])
