"""An incident's alerts, and the story of its failures and of what people did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.i18n import _, ngettext
from dashboard.mirror.deliveries.failures import CUTOVER_SPAN
from dashboard.mirror.endpoints.models import Suspension
from dashboard.monitoring.alerts.models import Alert, HistoryLine
from dashboard.monitoring.alerts.outage_links import RULES
from dashboard.monitoring.incidents import queries
from dashboard.monitoring.incidents.models import Ending, Incident
from dashboard.operations.recovery.models import Item, Job, JobState, Purpose, Stage
from dashboard.operations.recovery.outcomes import count_dismissed
from dashboard.operations.rotation.queries import rotations

MOST_OF_A_KIND = 50


@dataclass(frozen=True)
class TimelineEntry:
    at: datetime
    text: str
    mark: Literal["failed", "delivered", ""] = ""
    subject: Alert | Job | Suspension | None = None


class IncidentTimeline:
    def __init__(self, incident: Incident) -> None:
        self.incident, self.endpoint = incident, incident.endpoint
        self.next_start = queries.next_start(incident)
        self.span = self.endpoint.connection.profile.retries.span
        self.alerts = self._alerts()
        self.jobs = self._jobs()

    @property
    def open_alerts(self) -> list[Alert]:
        """Once another incident has begun, the endpoint's alerts are that one's."""
        return [] if self.next_start else [each for each in self.alerts if not each.resolved_at]

    def entries(self) -> list[TimelineEntry]:
        """Oldest first."""
        course = self._suspension(self.incident.suspension) if self.incident.suspension else self._outage()
        found = [*course, *self._alert_steps(), *self._rotations(), *self._job_steps()]
        return sorted(found, key=lambda each: each.at)

    def _outage(self) -> Iterator[TimelineEntry]:
        incident = self.incident
        yield TimelineEntry(incident.started_at, _("The first delivery failed."), "failed")
        if incident.ended_at and incident.ending and not incident.withdrawn:
            words = {
                Ending.RECOVERED: _("The endpoint was working again."),
                Ending.DEACTIVATED: _("The endpoint was deactivated."),
                Ending.UNPROVEN: _(
                    "Other event types were succeeding. Those that failed were not seen to work again."
                ),
            }
            mark: Literal["delivered", ""] = "delivered" if incident.ending is Ending.RECOVERED else ""
            yield TimelineEntry(incident.ended_at, words[incident.ending], mark)

    def _suspension(self, suspension: Suspension) -> Iterator[TimelineEntry]:
        if suspension.began_after:
            yield TimelineEntry(suspension.began_after, _("The endpoint was last seen active."))
        yield TimelineEntry(
            suspension.began_by, _("The endpoint was seen to be suspended."), "failed", suspension
        )
        if suspension.ended_by:
            yield TimelineEntry(suspension.ended_by, _("The endpoint was active again."), "delivered")
        if suspension.reconciled_at:
            words = _("%(actor)s reconciled what capture could not see.", actor=suspension.reconciled_by)
            yield TimelineEntry(suspension.reconciled_at, words, subject=suspension)

    def _alerts(self) -> Sequence[Alert]:
        """Those that were open while its deliveries could still fail, and later ones about its events."""
        incident = self.incident
        query = sa.select(Alert).where(
            Alert.connection_id == self.endpoint.connection_id,
            Alert.rule.in_(RULES),
            Alert.subject == self.endpoint.provider_id,
            Alert.resolved_at.is_(None) | (Alert.resolved_at > incident.started_at),
            (Alert.opened_at <= (incident.ended_at or clock.horizon()) + self.span)
            | Alert.since.between(incident.started_at, incident.last_failure_at),
        )
        return db.session.scalars(query.order_by(Alert.id)).all()

    def _alert_steps(self) -> Iterator[TimelineEntry]:
        """The first steps, since those say how long it took to notice and to answer."""
        by_id = {each.id: each for each in self.alerts}
        query = sa.select(HistoryLine).where(
            HistoryLine.alert_id.in_(by_id), HistoryLine.at >= self.incident.started_at
        )
        if self.next_start:
            query = query.where(HistoryLine.at < self.next_start)
        for line in db.session.scalars(query.order_by(HistoryLine.id).limit(MOST_OF_A_KIND)):
            alert = by_id[line.alert_id]
            words = _("Alert “%(rule)s”: %(step)s", rule=alert.rule.spec.label, step=line.text)
            yield TimelineEntry(line.at, words, subject=alert)

    def _rotations(self) -> Iterator[TimelineEntry]:
        """One shortly before the first failure may be its cause."""
        since, until = self.incident.started_at - CUTOVER_SPAN, self.incident.ended_at
        for _endpoint, at in rotations([self.endpoint], since, MOST_OF_A_KIND):
            if until is None or at <= until:
                yield TimelineEntry(at, _("The secret was rotated, or may have been."))

    def _jobs(self) -> Sequence[Job]:
        """The latest of those that took an event of its time."""
        incident = self.incident
        if incident.suspension_id:
            first, last = incident.started_at - self.span, incident.ended_at or clock.horizon()
        else:
            first, last = incident.started_at, incident.last_failure_at
        has_one = sa.exists().where(
            Item.job_id == Job.id,
            Item.stage.in_(list(Stage)),  # It lets the index go straight to the time.
            Item.occurred_at.between(first, last),
            (Item.endpoint_id == self.endpoint.id) | (Job.source_id == self.endpoint.id),
        )
        query = sa.select(Job).options(joinedload(Job.dismissal))
        query = query.where(
            Job.connection_id == self.endpoint.connection_id, Job.started_at >= first, has_one
        )
        return db.session.scalars(query.order_by(Job.id.desc()).limit(MOST_OF_A_KIND)).all()[::-1]

    def _job_steps(self) -> Iterator[TimelineEntry]:
        dismissed = count_dismissed(self.jobs)
        for job in self.jobs:
            size = dismissed.get(job.id, job.total)
            yield TimelineEntry(job.started_at or job.created_at, _started(job, size), subject=job)
            if job.finished_at and job.purpose is not Purpose.DISMISS and job.total > 1:
                done = job.state is JobState.DONE
                words = (
                    _("Job %(id)s finished.", id=job.id)
                    if done
                    else _("Job %(id)s was cancelled.", id=job.id)
                )
                yield TimelineEntry(job.finished_at, words, subject=job)


def _started(job: Job, size: int) -> str:
    values = {"actor": job.actor, "id": job.id}
    if job.dismissal:
        return ngettext(
            "%(actor)s dismissed %(num)s dead letter in job %(id)s: %(reason)s",
            "%(actor)s dismissed %(num)s dead letters in job %(id)s: %(reason)s",
            size,
            reason=job.dismissal.reason,
            **values,
        )
    if job.purpose is Purpose.REPLAY:
        return ngettext(
            "%(actor)s started job %(id)s, to replay %(num)s event.",
            "%(actor)s started job %(id)s, to replay %(num)s events.",
            size,
            **values,
        )
    return ngettext(
        "%(actor)s started job %(id)s, to redeliver %(num)s dead letter.",
        "%(actor)s started job %(id)s, to redeliver %(num)s dead letters.",
        size,
        **values,
    )
