"""Finds incidents."""

from collections.abc import Collection
from datetime import datetime
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import MICROSECOND, db, unindexed
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.mirror.deliveries.incident_scopes import IncidentScope
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.incidents.models import Incident, IncidentNote, IncidentState

_NEWEST_FIRST = (Incident.started_at.desc(), Incident.id.desc())
_ENDPOINTS: sa.BindParameter[list[int]] = sa.bindparam("endpoints", expanding=True)
_OF_ENDPOINTS = (
    sa.select(Incident)
    .where(Incident.endpoint_id.in_(_ENDPOINTS), ~Incident.withdrawn)
    .order_by(*_NEWEST_FIRST)
)
_RECENT = _OF_ENDPOINTS.limit(sa.bindparam("limit"))
_OF_SUSPENSIONS = sa.select(Incident).where(Incident.suspension_id > 0)
"""`IS NOT NULL` would not use the index."""
_MAYBE_OPEN = ~Incident.withdrawn & (
    Incident.ended_at.is_(None)
    | Incident.outstanding.is_distinct_from(0)
    | Incident.suspension_id.is_not(None)
)
_OPEN = (
    unindexed(Incident.endpoint_id).in_(_ENDPOINTS),  # Its index would have them all sorted.
    _MAYBE_OPEN,
    Incident.id.not_in(sa.bindparam("closed", expanding=True)),
)
_OPEN_COUNT = sa.select(sa.func.count()).select_from(Incident).where(*_OPEN)
_NEWEST_OPEN = sa.select(Incident).where(*_OPEN).order_by(*_NEWEST_FIRST).limit(sa.bindparam("limit"))


class OpenIncidents(NamedTuple):
    total: int
    newest: list[Incident]


def get(incident_id: int) -> Incident:
    """The incident, or the one that it has become part of."""
    if (incident := db.session.get(Incident, incident_id)) is None:
        raise NotFound(_("There is no such incident."))
    return get(incident.merged_into_id) if incident.merged_into_id else incident


def not_closed() -> sa.ColumnElement[bool]:
    return _MAYBE_OPEN & Incident.id.not_in(_closed_suspensions())


def count_open(endpoints: Collection[Endpoint], limit: int = 3) -> OpenIncidents:
    values: dict[str, object] = {
        "endpoints": [each.id for each in endpoints],
        "closed": _closed_suspensions(),
    }
    total = db.session.scalar(_OPEN_COUNT, values) or 0
    newest = db.session.scalars(_NEWEST_OPEN, values | {"limit": min(total, limit)}) if total else ()
    return OpenIncidents(total, list(newest))


def _closed_suspensions() -> list[int]:
    """Whether a suspension's incident is closed takes more than its row, but suspensions are few."""
    return [each.id for each in db.session.scalars(_OF_SUSPENSIONS) if each.state is IncidentState.CLOSED]


def recent(endpoint: Endpoint, limit: int = 3) -> list[Incident]:
    return list(db.session.scalars(_RECENT, {"endpoints": [endpoint.id], "limit": limit}))


def latest(endpoints: Collection[Endpoint]) -> dict[int, Incident]:
    """By endpoint."""
    found = db.session.scalars(_latest(), {"endpoints": [each.id for each in endpoints]})
    return {each.endpoint_id: each for each in found}


@cache
def _latest() -> sa.Select[Incident]:
    newest = sa.select(Incident.id).where(Incident.endpoint_id == Endpoint.id, ~Incident.withdrawn)
    keys = sa.select(newest.order_by(*_NEWEST_FIRST).limit(1).correlate(Endpoint).scalar_subquery())
    return sa.select(Incident).where(Incident.id.in_(keys.where(Endpoint.id.in_(_ENDPOINTS))))


def next_start(incident: Incident) -> datetime | None:
    """When its endpoint's next incident began."""
    later = sa.select(sa.func.min(Incident.started_at)).where(Incident.started_at > incident.started_at)
    return db.session.scalar(later.where(Incident.endpoint_id == incident.endpoint_id, ~Incident.withdrawn))


def notes(incident: Incident) -> list[IncidentNote]:
    """Oldest first."""
    return list(
        db.session.scalars(
            sa.select(IncidentNote).filter_by(incident_id=incident.id).order_by(IncidentNote.id)
        )
    )


def find_scope(incident_id: int) -> IncidentScope:
    return scope_of(get(incident_id))


def scope_of(incident: Incident) -> IncidentScope:
    if incident.suspension_id:
        return IncidentScope(incident.id, incident.endpoint, incident.suspension_id)
    end = incident.started_at if incident.withdrawn else incident.last_failure_at + MICROSECOND
    return IncidentScope(incident.id, incident.endpoint, start=incident.started_at, end=end)
