"""Sums up a job in one row of the audit log, without reading its calls."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import joinedload, selectinload

from dashboard.audit import tallies
from dashboard.audit.labels import action_label, actor_label
from dashboard.audit.models import CALLS, Outcome
from dashboard.audit.tallies import JobTally
from dashboard.core.database import db, unindexed
from dashboard.core.i18n import _, ngettext, number
from dashboard.entrypoints.web.links import page_of
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.operations.recovery.models import Job, JobEndpoint, JobState
from dashboard.operations.recovery.outcomes import JobOutcome, count_dismissed

_TOLD_BY_THE_TITLE = (*CALLS, "job.start", "job.finish", "dead_letter.dismiss")


class JobSummary(NamedTuple):
    title: str
    outcome: str
    """That of its calls, as a badge's status. Whether the receiver took them is on the job's page."""
    steps: list[str]
    """Who paused it, overruled a guard and so on."""
    url: str
    connection: Connection


def summaries(job_ids: Collection[int]) -> dict[int, JobSummary]:
    """A restore keeps the log and may lose a job. Such a job is left out."""
    if not job_ids:
        return {}
    tallied = tallies.of_jobs(job_ids)
    jobs = db.session.scalars(
        sa.select(Job)
        .where(Job.id.in_(job_ids), Job.state != JobState.PREVIEW)
        .options(joinedload(Job.target), selectinload(Job.job_endpoints).joinedload(JobEndpoint.endpoint))
    ).all()
    in_doubt = sa.select(Operation.job_id).filter_by(state=State.UNKNOWN).distinct()
    unconfirmed = set(db.session.scalars(in_doubt.where(unindexed(Operation.job_id).in_(job_ids))))
    dismissed = count_dismissed(jobs)
    return {
        job.id: _dismissal(job, dismissed[job.id])
        if job.id in dismissed
        else _sending(job, tallied[job.id], job.id in unconfirmed)
        for job in jobs
    }


def _dismissal(job: Job, count: int) -> JobSummary:
    title = ngettext(
        "Dismissed %(num)s dead letter of %(endpoint)s",
        "Dismissed %(num)s dead letters of %(endpoint)s",
        count,
        endpoint=_endpoints(job),
    )
    return JobSummary(title, Outcome.SUCCEEDED, [], page_of(job), job.connection)


def _sending(job: Job, tallied: Sequence[JobTally], unconfirmed: bool) -> JobSummary:
    calls = [each for each in tallied if each.action in CALLS]
    sent = sum(each.entries for each in calls if each.outcome is Outcome.SUCCEEDED)
    outcome: str
    if unconfirmed:
        outcome = Outcome.UNKNOWN
    elif sent >= job.total:
        outcome = Outcome.SUCCEEDED
    elif job.state is not JobState.DONE:
        outcome = job.state
    elif sent:
        outcome = "partly_sent"
    else:
        outcome = Outcome.FAILED if calls else JobOutcome.NOTHING_SENT
    title = (_replayed if job.is_replay else _redelivered)(sent, job.total, _endpoints(job))
    steps = [_step(each) for each in tallied if each.action not in _TOLD_BY_THE_TITLE]
    return JobSummary(title, outcome, steps, page_of(job), job.connection)


def _redelivered(sent: int, total: int, endpoint: str) -> str:
    if sent >= total:
        return ngettext(
            "Redelivered %(num)s dead letter to %(endpoint)s",
            "Redelivered %(num)s dead letters to %(endpoint)s",
            total,
            endpoint=endpoint,
        )
    if sent:
        return ngettext(
            "Redelivered %(sent)s of %(num)s dead letter to %(endpoint)s",
            "Redelivered %(sent)s of %(num)s dead letters to %(endpoint)s",
            total,
            sent=number(sent),
            endpoint=endpoint,
        )
    return ngettext(
        "Asked to redeliver %(num)s dead letter to %(endpoint)s",
        "Asked to redeliver %(num)s dead letters to %(endpoint)s",
        total,
        endpoint=endpoint,
    )


def _replayed(sent: int, total: int, endpoint: str) -> str:
    if sent >= total:
        return ngettext(
            "Replayed %(num)s event to %(endpoint)s",
            "Replayed %(num)s events to %(endpoint)s",
            total,
            endpoint=endpoint,
        )
    if sent:
        return ngettext(
            "Replayed %(sent)s of %(num)s event to %(endpoint)s",
            "Replayed %(sent)s of %(num)s events to %(endpoint)s",
            total,
            sent=number(sent),
            endpoint=endpoint,
        )
    return ngettext(
        "Asked to replay %(num)s event to %(endpoint)s",
        "Asked to replay %(num)s events to %(endpoint)s",
        total,
        endpoint=endpoint,
    )


def _endpoints(job: Job) -> str:
    endpoints = [job.target] if job.target else [each.endpoint for each in job.job_endpoints]
    if len(endpoints) == 1:
        return endpoints[0].label
    return ngettext("%(num)s endpoint", "%(num)s endpoints", len(endpoints))


def _step(tally: JobTally) -> str:
    words = {"action": action_label(tally.action), "actor": actor_label(tally.actor)}
    if tally.entries == 1:
        return _("%(action)s: %(actor)s", **words)
    return ngettext(
        "%(action)s: %(actor)s, %(num)s time", "%(action)s: %(actor)s, %(num)s times", tally.entries, **words
    )
