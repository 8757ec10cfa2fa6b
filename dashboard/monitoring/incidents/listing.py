"""The list of incidents, for the page and the API."""

from collections.abc import Iterable
from enum import StrEnum

import sqlalchemy as sa

from dashboard.core.database import among, db
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.mirror.deliveries.changed import ChangedHistory
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.incidents import counting, detection, queries
from dashboard.monitoring.incidents.models import Incident, IncidentNote
from dashboard.providers.profile import Capability

KNOWN = ("connection", "endpoint", "from", "to", "show")


class Shown(StrEnum):
    ALL = "all"
    OPEN = "open"


class IncidentFilter(Filter):
    def __init__(self, pairs: Iterable[tuple[str, str]], *, wait: bool = True) -> None:
        """Without `wait`, a long recount is left to the worker, and the figures may be seconds behind."""
        super().__init__(pairs, KNOWN)
        self.wait = wait
        self.behind: set[int] = set()
        """The keys of the incidents that `page` left to the worker."""
        self.only_open = self.given.choices("show", Shown) == [Shown.OPEN]

    def page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Incident]:
        """Newest first. One that was withdrawn is listed only for the sake of its notes."""
        detection.detect_after_upgrade()
        if self.wait:
            counting.catch_up(self.endpoints)
        else:
            self.behind = counting.catch_up_if_quick(self.endpoints)
        if self.only_open:
            shown = queries.not_closed() | (Incident.id.in_(self.behind) & ~Incident.withdrawn)
        else:
            shown = ~Incident.withdrawn | sa.exists().where(IncidentNote.incident_id == Incident.id)
        conditions = [
            among(Incident.endpoint_id, self.endpoints),
            shown,
            *self.period_conditions(Incident.started_at),
        ]
        return newest_first(Incident, Incident.started_at, conditions, cursor, limit)

    def not_worked_out(self) -> list[Endpoint]:
        return not_worked_out(self.endpoints)


def not_worked_out(endpoints: Iterable[Endpoint]) -> list[Endpoint]:
    """Those whose history has not been gone through yet, so that having no incident means nothing."""
    # Each retry of an imported delivery marks the history again, though its outage is already known.
    in_a_known_outage = sa.exists().where(
        Incident.endpoint_id == Endpoint.id,
        Incident.ended_at.is_(None),
        Incident.started_at <= ChangedHistory.since,
    )
    imported = (ChangedHistory.since < Endpoint.first_seen_at) & ~in_a_known_outage
    unread = set(db.session.scalars(sa.select(ChangedHistory.endpoint_id).join(Endpoint).where(imported)))
    with_history = (each for each in endpoints if each.connection.can(Capability.HISTORY))
    return [each for each in with_history if each.id in unread or each.counted_until is None]
