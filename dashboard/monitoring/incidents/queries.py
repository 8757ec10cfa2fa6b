"""Finds incidents."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import defer

from dashboard.core.database import MICROSECOND, among, db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.mirror.deliveries.incident_scopes import IncidentScope
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.incidents.models import Incident, IncidentNote, IncidentState

_NEWEST_FIRST = (Incident.started_at.desc(), Incident.id.desc())


def get(incident_id: int) -> Incident:
    """The incident, or the one that it has become part of."""
    if (incident := db.session.get(Incident, incident_id)) is None:
        raise NotFound(_("There is no such incident."))
    return get(incident.merged_into_id) if incident.merged_into_id else incident


def list_open(endpoints: Collection[Endpoint]) -> list[Incident]:
    """Those that are not closed, newest first."""
    may_be_open = (
        Incident.ended_at.is_(None)
        | Incident.outstanding.is_distinct_from(0)
        | Incident.suspension_id.is_not(None)
    )
    found = db.session.scalars(
        sa.select(Incident)
        .options(defer(Incident.figures))
        .where(_of(endpoints), may_be_open)
        .order_by(*_NEWEST_FIRST)
    )
    return [each for each in found if each.state is not IncidentState.CLOSED]


def recent(endpoint: Endpoint, limit: int = 3) -> list[Incident]:
    return list(
        db.session.scalars(sa.select(Incident).where(_of([endpoint])).order_by(*_NEWEST_FIRST).limit(limit))
    )


def latest(endpoints: Collection[Endpoint]) -> dict[int, Incident]:
    """By endpoint."""
    newest = sa.select(Incident.id).where(Incident.endpoint_id == Endpoint.id, ~Incident.withdrawn)
    keys = sa.select(newest.order_by(*_NEWEST_FIRST).limit(1).correlate(Endpoint).scalar_subquery())
    query = sa.select(Incident).where(Incident.id.in_(keys.where(among(Endpoint.id, endpoints))))
    return {each.endpoint_id: each for each in db.session.scalars(query)}


def next_start(incident: Incident) -> datetime | None:
    """When its endpoint's next incident began."""
    later = sa.select(sa.func.min(Incident.started_at)).where(Incident.started_at > incident.started_at)
    return db.session.scalar(later.where(_of([incident.endpoint])))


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


def _of(endpoints: Collection[Endpoint]) -> sa.ColumnElement[bool]:
    return among(Incident.endpoint_id, endpoints) & ~Incident.withdrawn
