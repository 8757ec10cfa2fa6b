"""The rotations, deactivations and jobs that are marked on a chart."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from dashboard.audit.models import Entry, Outcome
from dashboard.core.database import among, db
from dashboard.ledger.models import Kind
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery.models import Job, JobEndpoint, Purpose

MOST = 50
WORDS: dict[str, str] = {Kind.ROTATE: "Rotation", Kind.DEACTIVATE: "Deactivation"}


@dataclass(frozen=True)
class Mark:
    at: datetime
    label: str
    subject: Endpoint | Job


def since(start: datetime, endpoints: Collection[Endpoint]) -> list[Mark]:
    by_id = {(endpoint.connection_id, endpoint.provider_id): endpoint for endpoint in endpoints}
    entries = db.session.scalars(
        sa.select(Entry)
        .where(Entry.action.in_(WORDS), Entry.at >= start, Entry.outcome != Outcome.FAILED)
        .where(sa.tuple_(Entry.connection_id, Entry.target).in_(by_id))
        .order_by(Entry.at.desc())
        .limit(MOST)
    )
    marks = [
        Mark(each.at, WORDS[each.action], by_id[each.connection_id or 0, each.target]) for each in entries
    ]
    jobs = db.session.scalars(
        sa.select(Job)
        .where(Job.purpose == Purpose.REDELIVER, Job.total > 1, Job.started_at >= start)
        .where(Job.job_endpoints.any(among(JobEndpoint.endpoint_id, endpoints)))
        .order_by(Job.id.desc())
        .limit(MOST)
    )
    marks += [Mark(job.started_at, f"Job {job.id}", job) for job in jobs if job.started_at]
    return sorted(marks, key=lambda mark: mark.at)
