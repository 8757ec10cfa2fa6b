"""The triggers of the rules about endpoints and their secrets."""

from dataclasses import replace

from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.triggers.common import (
    DEACTIVATED,
    MEANT,
    all_resolved,
    at_a_counted_endpoint,
    at_an_endpoint,
    unless_meant,
    until_deactivated,
)
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health.checks import secrets
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import endpoints as findings
from dashboard.monitoring.health.messages import sentences
from dashboard.providers.values import EndpointStatus


@at_an_endpoint
def registered(case: Case, stats: EndpointStats) -> Verdict:
    return unless_meant(case.finding) if case.finding else _out_of_use(case, stats.endpoint) or MEANT


@at_an_endpoint
def deactivated(case: Case, stats: EndpointStats) -> Verdict:
    if case.finding:
        return unless_meant(case.finding)
    if case.alert and case.situation.is_confirmed(FindingKind.DEACTIVATED, stats.endpoint, case.alert.since):
        return MEANT
    return Clear(messages.address_active())


@at_an_endpoint
def suspended(case: Case, stats: EndpointStats) -> Verdict:
    """Reactivating brings no event back, so the alert lasts until what was lost has been dealt with."""
    alert, title = case.alert, findings.suspended(stats.endpoint.label)
    if case.finding:
        again = alert is not None and alert.memory.get("reactivated")
        return Trouble(case.finding, findings.suspended_again() if again else None, title)
    if not (alert and stats.endpoint.active):
        return _out_of_use(case, stats.endpoint)
    if left := _left_by_suspensions(case, stats):
        return Trouble(left, final_title=title, memory={"reactivated": True})
    return all_resolved(sentences([messages.reactivated(), messages.nothing_left()]), stats, alert)


def _left_by_suspensions(case: Case, stats: EndpointStats) -> Finding | None:
    endpoint = stats.endpoint
    for finding in case.situation.found(FindingKind.UNRESOLVED, FindingKind.UNRECONCILED):
        if finding.subject is endpoint:
            return replace(finding, title=findings.was_suspended(endpoint.label, finding.size))
        if isinstance(finding.subject, Suspension) and finding.subject.endpoint is endpoint:
            return finding
    return None


@at_an_endpoint
def unknown_status(case: Case, stats: EndpointStats) -> Verdict:
    if case.finding and case.finding.confirmable:
        return unless_meant(case.finding)
    if stats.endpoint.active:
        return Clear(messages.known_again())
    if stats.endpoint.status is EndpointStatus.UNKNOWN:
        return MEANT
    return Clear(messages.status_known(stats.endpoint.status), recovered=False)


@at_a_counted_endpoint
@until_deactivated
def rotation(case: Case, stats: EndpointStats) -> Verdict:
    """Until it opens, a success that only a full pass shows may prove the secret. Afterwards, a retry will."""
    if case.finding is None:
        last = secrets.last_rotation(stats.endpoint)
        return Clear(messages.secret_proven()) if last and last.proven else None
    if not (case.alert and stats.in_retry):
        case.await_full_pass(stats.endpoint)
    return Trouble(case.finding) if case.lasted() >= case.span("minutes") else None


def old_secret(case: Case) -> Verdict:
    if (endpoint := case.endpoint) is None:
        return None
    if ending := _out_of_use(case, endpoint):
        return ending
    if secrets.secret_age(case.situation, endpoint) <= case.span("days"):
        return Clear(messages.secret_young())
    return Trouble(case.finding) if case.finding else None


def _out_of_use(case: Case, endpoint: Endpoint) -> Clear | None:
    if endpoint.status is EndpointStatus.INACTIVE:
        return DEACTIVATED
    return Clear(messages.written_off(), recovered=False) if case.situation.is_out_of_use(endpoint) else None
