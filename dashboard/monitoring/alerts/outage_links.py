"""Ties an alert to the incident that it is about, so that its link and its "since" are that incident's."""

from dataclasses import replace

from dashboard.core import clock
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Trouble, Verdict
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.targets import Place, Target
from dashboard.monitoring.incidents.models import Incident

_OUTAGES = (Rule.SUSPENDED, Rule.FAILING)
RULES = (*_OUTAGES, Rule.STUCK, Rule.UNRESOLVED)
"""The last two are about some events, which need not be any incident's."""


def tied(rule: Rule, verdict: Verdict, latest: dict[int, Incident]) -> Verdict:
    """In the transaction that tells people. `latest` holds each endpoint's latest incident."""
    if not (rule in RULES and isinstance(verdict, Trouble) and isinstance(verdict.finding.subject, Endpoint)):
        return verdict
    finding, incident = verdict.finding, latest.get(verdict.finding.subject.id)
    if incident is None or not _is_about(rule, finding, incident):
        return verdict
    incident.alerted_at = incident.alerted_at or clock.now()
    since = incident.started_at if rule is Rule.FAILING else finding.since
    target = Target(Place.INCIDENT, str(incident.id))
    return replace(verdict, finding=replace(finding, target=target, listing=None, since=since))


def _is_about(rule: Rule, finding: Finding, incident: Incident) -> bool:
    if rule in _OUTAGES and incident.ended_at is None:
        return True
    # A finding's time is that of its oldest event, so no earlier incident has a share in it.
    return finding.since is not None and incident.started_at <= finding.since <= incident.last_failure_at
