"""The rotations, deactivations and jobs that are marked on a chart."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.i18n import _
from dashboard.mirror.endpoints.changes import deactivations
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery.models import Job, JobEndpoint, Purpose
from dashboard.operations.rotation.queries import rotations

MOST_OF_A_KIND = 50


@dataclass(frozen=True)
class Annotation:
    at: datetime
    label: str
    """Short enough to draw on the chart."""
    description: str
    subject: Endpoint | Job


def list_annotations(endpoints: Collection[Endpoint], since: datetime) -> list[Annotation]:
    """Oldest first."""
    annotations = [
        Annotation(at, _("Rotation"), _("Rotation of %(endpoint)s", endpoint=endpoint.label), endpoint)
        for endpoint, at in rotations(endpoints, since, MOST_OF_A_KIND)
    ]
    for change in deactivations(endpoints, since)[-MOST_OF_A_KIND:]:
        description = _("Deactivation of %(endpoint)s", endpoint=change.endpoint.label)
        annotations.append(Annotation(change.seen_at, _("Deactivation"), description, change.endpoint))
    for job in db.session.scalars(
        _bulk_jobs(), {"endpoints": [each.id for each in endpoints], "since": since}
    ):
        label = _("Job %(id)s", id=job.id)
        annotations.append(Annotation(job.started_at or since, label, label, job))
    return sorted(annotations, key=lambda annotation: annotation.at)


@cache
def _bulk_jobs() -> sa.Select[Job]:
    query = (
        sa.select(Job)
        .where(Job.purpose != Purpose.DISMISS, Job.total > 1, Job.started_at >= sa.bindparam("since"))
        .where(Job.job_endpoints.any(JobEndpoint.endpoint_id.in_(sa.bindparam("endpoints", expanding=True))))
    )
    return query.order_by(Job.id.desc()).limit(MOST_OF_A_KIND)
