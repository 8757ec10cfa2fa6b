"""How long each incident took to be detected, and to end."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import among, db, table
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.incidents.models import Ending, Incident
from dashboard.monitoring.reports.months import Month


class IncidentTimes(NamedTuple):
    """All that a report needs of an incident. A bad month has hundreds, and whole ones are slow to load."""

    id: int
    endpoint_id: int
    started_at: datetime
    alerted_at: datetime | None
    ended_at: datetime | None
    ending: Ending | None
    from_history: bool

    @property
    def time_to_detect(self) -> timedelta | None:
        """Until its alert. One that was worked out from history was not detected at the time."""
        if self.from_history or self.alerted_at is None:
            return None
        return max(self.alerted_at - self.started_at, timedelta())

    @property
    def time_to_recover(self) -> timedelta | None:
        return self.length if self.ending is Ending.RECOVERED else None

    @property
    def length(self) -> timedelta:
        """However it ended, or so far."""
        return max((self.ended_at or clock.now()) - self.started_at, timedelta())


def began_in(month: Month, endpoints: Collection[Endpoint]) -> list[IncidentTimes]:
    query = sa.select(*table(Incident).c[IncidentTimes._fields]).where(
        among(Incident.endpoint_id, endpoints),
        Incident.started_at >= month.start,
        Incident.started_at < month.end,
        ~Incident.withdrawn,
    )
    return list(map(IncidentTimes._make, db.session.execute(query)))
