"""One endpoint's figures for one month."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from dashboard.mirror.deliveries import outcomes
from dashboard.mirror.deliveries.outcome_tallies import OutcomeCounts
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome
from dashboard.monitoring.reports.incident_times import IncidentTimes
from dashboard.monitoring.reports.months import Month

UNDECIDED = (DeliveryOutcome.WAITING, DeliveryOutcome.RETRYING, DeliveryOutcome.UNKNOWN)


@dataclass(frozen=True)
class MonthFigures:
    """A figure is None where it is not known, or there is nothing to take it from."""

    month: Month
    counts: OutcomeCounts
    incidents: list[IncidentTimes]
    """Those that began in the month."""
    has_history: bool
    """The provider lists its deliveries. Otherwise only the events that it threw away are known."""
    known_from: datetime | None
    """Set if events of the month from before this time may be missing."""
    known_until: datetime | None
    """How far it is counted. None before the first complete sync."""
    incidents_known: bool
    """False until the endpoint's history has been gone through for them."""
    in_doubt: bool
    """The provider's list lacks rows, or has some that cannot be read."""

    @property
    def known(self) -> bool:
        """Whether anything is known of the month."""
        begun = self.known_until is not None and self.known_until >= self.month.start
        too_old = self.known_from is not None and self.known_from >= self.month.end
        return begun and (not too_old or self.counts.outcomes.total() > 0)

    @property
    def complete(self) -> bool:
        """Every event of the month is counted, the provider has finished with each, and its incidents are over."""
        to_its_end = self.known_until is not None and self.known_until >= self.month.end
        all_counted = self.has_history and to_its_end and not (self.known_from or self.in_doubt)
        return all_counted and not self.count(*UNDECIDED) and all(each.ended_at for each in self.incidents)

    def count(self, *wanted: DeliveryOutcome) -> int | None:
        if not self.known or not (self.has_history or set(wanted) & set(outcomes.OF_CHAINS)):
            return None
        return sum(self.counts.outcomes[outcome] for outcome in wanted)

    @property
    def events(self) -> int | None:
        return self.count(*DeliveryOutcome) if self.has_history else None

    @property
    def lost(self) -> int | None:
        return self.count(*outcomes.LOST)

    @property
    def first_time_share(self) -> Fraction | None:
        """Of the events that have been attempted."""
        tried = (self.events or 0) - (self.count(DeliveryOutcome.WAITING) or 0)
        return Fraction(self.counts.outcomes[DeliveryOutcome.FIRST_TIME], tried) if tried else None

    def delay(self, percent: int) -> timedelta | None:
        return outcomes.percentile(self.counts.delays, percent) if self.events else None

    @property
    def incident_count(self) -> int | None:
        return len(self.incidents) if self.incidents or (self.known and self.incidents_known) else None

    @property
    def mean_time_to_detect(self) -> timedelta | None:
        return _mean([each.time_to_detect for each in self.incidents])

    @property
    def mean_time_to_recover(self) -> timedelta | None:
        return _mean([each.time_to_recover for each in self.incidents])

    @property
    def longest_incident(self) -> timedelta | None:
        return max((each.length for each in self.incidents), default=None)


def _mean(spans: list[timedelta | None]) -> timedelta | None:
    known = [span for span in spans if span is not None]
    return sum(known, timedelta()) / len(known) if known else None
