"""Why an incident's deliveries failed, and when a cause that has come back began this time."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.deliveries.failures import Failure
from dashboard.mirror.deliveries.models import ErrorText
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health import cause_groups
from dashboard.monitoring.health.cause_groups import CauseGroup
from dashboard.monitoring.incidents import queries
from dashboard.monitoring.incidents.models import Incident

MOST_SHOWN = 3


class CauseShare(NamedTuple):
    cause: Cause
    deliveries: int


def commonest(incident: Incident) -> list[CauseShare]:
    """A suspension has none: its provider gives no errors."""
    counts = {} if incident.suspension_id else dict(incident.figures.causes.most_common(MOST_SHOWN))
    wordings = sa.select(ErrorText.cause, sa.func.min(ErrorText.text)).where(ErrorText.cause.in_(counts))
    examples = dict(db.session.execute(wordings.group_by(ErrorText.cause)).all()) if counts else {}
    period = incident.started_at, incident.ended_at or clock.now()
    return [
        CauseShare(Failure(incident.endpoint, key, examples.get(key, ""), *period).cause, size)
        for key, size in counts.items()
    ]


def by_cause(endpoints: Collection[Endpoint]) -> list[CauseGroup]:
    """The health engine's groups. One that was at work in the latest incident is dated from that incident."""
    groups = cause_groups.by_cause(endpoints)
    latest = queries.latest({each.endpoint for each in groups}) if groups else {}
    for group in groups:
        incident = latest.get(group.endpoint.id)
        if incident is None or incident.suspension_id or group.last_at < incident.started_at:
            continue
        if incident.ended_at is None or group.first_at <= incident.ended_at:
            group.incident_id = incident.id
        if group.first_at < incident.started_at:
            group.first_at, group.has_older = incident.started_at, True
    return groups
