"""Fits a connection's passes into half of its request budget, however many endpoints it has.

The other half is for jobs, and for reads by id.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import EPOCH
from dashboard.mirror.sync import queries
from dashboard.mirror.sync.models import SyncTask
from dashboard.providers.values import UNFINISHED

QUICK_SHARE = 0.4
FULL_SHARE = 0.1
LEAST_STARTS = 5
TURNS_A_ROUND = 4
"""Endpoints that take turns read every list once a round. In between, they read the one that shows failures."""
REQUESTS_A_TURN = 1 + (len(UNFINISHED) - 1) / TURNS_A_ROUND
GOLDEN_RATIO = (1 + 5**0.5) / 2
"""The fractions of its multiples lie evenly between 0 and 1, however many are taken."""


@dataclass(frozen=True)
class Turns:
    """The times of one endpoint's quick passes. Each endpoint has its own, so no queue builds up."""

    endpoint_id: int
    seconds: float

    def after(self, moment: datetime) -> datetime:
        return self._first + (self._number(moment) + 1) * timedelta(seconds=self.seconds)

    def round_began_since(self, moment: datetime | None) -> bool:
        return moment is None or self._round(moment) != self._round(clock.now())

    @property
    def _first(self) -> datetime:
        return EPOCH + timedelta(seconds=self.seconds * TURNS_A_ROUND * (self.endpoint_id * GOLDEN_RATIO % 1))

    def _number(self, moment: datetime) -> int:
        return (moment - self._first) // timedelta(seconds=self.seconds)

    def _round(self, moment: datetime) -> int:
        return self._number(moment) // TURNS_A_ROUND


def turns(quick: SyncTask) -> Turns | None:
    """None if the budget lets every endpoint read all its lists at the usual interval."""
    usual, allowed = settings.current().sync_seconds, settings.current().requests_per_second * QUICK_SHARE
    active = queries.count_endpoints(quick.connection_id, only_active=True)
    if quick.endpoint_id is None or active * len(UNFINISHED) <= allowed * usual:
        return None
    return Turns(quick.endpoint_id, max(usual, active * REQUESTS_A_TURN / allowed))


def least_full_interval(full: SyncTask) -> float:
    allowed = settings.current().requests_per_second * FULL_SHARE
    return queries.count_endpoints(full.connection_id) / allowed


def first_round_seconds(new_tasks: int) -> float:
    """How long the first passes of new endpoints take in all. Each has a full pass, and a quick one of every list."""
    allowed = settings.current().requests_per_second * (QUICK_SHARE + FULL_SHARE)
    return new_tasks / 2 * (1 + len(UNFINISHED)) / allowed


def most_starts() -> float:
    """How many passes of one connection may start together. The worker asks twice a second."""
    return max(LEAST_STARTS, settings.current().requests_per_second * (QUICK_SHARE + FULL_SHARE) / 2)
