"""Checks Hookwatch's own work: jobs and calls to the provider."""

from dashboard.ledger import queries as operations
from dashboard.ledger.models import ENDPOINT_CALLS, State
from dashboard.mirror.deliveries.models import ChainState
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import work as messages
from dashboard.monitoring.health.readings import Readings
from dashboard.monitoring.health.targets import Place, Target, endpoint_target
from dashboard.operations.recovery.models import Job, JobState, PauseReason


def unfinished_job(readings: Readings) -> Findings:
    """A single redelivery is a job too, but its dead letter already shows it."""
    for job in readings.jobs:
        if job.total > 1 and not _paused_itself(job):
            yield Finding(
                FindingKind.JOB,
                job,
                title=(messages.replay_job if job.is_replay else messages.job)(job.id, job.total),
                detail=job.note or messages.job_detail(job.actor),
                advice=messages.job_advice(),
                target=Target(Place.JOB, str(job.id)),
                size=job.total,
            )


def paused_job(readings: Readings) -> Findings:
    for job in readings.jobs:
        if job.halt and _paused_itself(job):
            yield Finding(
                FindingKind.JOB_PAUSED,
                job,
                title=messages.job_paused(job.id),
                detail=messages.job_paused_detail(job.halt, job.total, job.is_replay),
                advice=messages.job_paused_advice(),
                target=Target(Place.JOB, str(job.id)),
                size=job.total,
            )


def unconfirmed_redeliveries(readings: Readings) -> Findings:
    if size := sum(each.chains[ChainState.UNCONFIRMED] for each in readings.stats):
        yield Finding(
            FindingKind.UNCONFIRMED,
            readings.connection,
            title=messages.unconfirmed(size),
            detail=messages.unconfirmed_detail(),
            advice=messages.unconfirmed_advice(),
            target=Target(Place.DEAD_LETTERS, state=ChainState.UNCONFIRMED),
            size=size,
        )


def unconfirmed_call(readings: Readings) -> Findings:
    by_id = {each.provider_id: each for each in readings.every_endpoint}
    for call in operations.unsettled(readings.connection.id, *ENDPOINT_CALLS):
        if call.state is State.UNKNOWN:
            endpoint = by_id.get(call.target)
            yield Finding(
                FindingKind.UNCONFIRMED_CALL,
                call,
                title=messages.unconfirmed_call(call.kind, endpoint.label if endpoint else ""),
                detail=messages.unconfirmed_call_detail(call.actor),
                advice=messages.unconfirmed_call_advice(),
                target=endpoint_target(endpoint) if endpoint else Target(Place.OVERVIEW),
                since=call.created_at,
            )


def _paused_itself(job: Job) -> bool:
    return job.state is JobState.PAUSED and job.halt not in (None, PauseReason.OPERATOR)
