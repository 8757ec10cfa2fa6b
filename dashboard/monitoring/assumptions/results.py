"""An assumption about a provider, and what came of testing it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from dashboard.monitoring.assumptions.survey import Survey


class Verdict(StrEnum):
    HELD = "held"
    FAILED = "does not hold"
    UNSEEN = "could not be seen"


Observation = tuple[Verdict, str]
"""A verdict, and what was seen."""


@dataclass(frozen=True)
class Result:
    statement: str
    verdict: Verdict
    seen: str
    meaning: str


@dataclass(frozen=True)
class Assumption:
    statement: str
    observe: Callable[[Survey], Observation]
    if_held: str
    if_failed: str
    if_unseen: str

    def judge(self, survey: Survey) -> Result:
        verdict, seen = self.observe(survey)
        meanings = {
            Verdict.HELD: self.if_held,
            Verdict.FAILED: self.if_failed,
            Verdict.UNSEEN: self.if_unseen,
        }
        return Result(self.statement, verdict, seen, meanings[verdict])
