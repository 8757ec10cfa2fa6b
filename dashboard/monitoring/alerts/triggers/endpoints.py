"""The triggers of the rules about endpoints and their secrets."""

from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.triggers.common import (
    DEACTIVATED,
    MEANT,
    at_a_counted_endpoint,
    at_an_endpoint,
    unless_meant,
    until_deactivated,
)
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health.checks import secrets
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.providers.values import EndpointStatus


@at_an_endpoint
def registered(case: Case, stats: EndpointStats) -> Verdict:
    return unless_meant(case.finding) if case.finding else _out_of_use(case, stats) or MEANT


@at_an_endpoint
def deactivated(case: Case, stats: EndpointStats) -> Verdict:
    if case.finding:
        return unless_meant(case.finding)
    if case.alert and case.situation.is_confirmed(FindingKind.DEACTIVATED, stats.endpoint, case.alert.since):
        return MEANT
    return Clear(messages.address_active())


@at_an_endpoint
def suspended(case: Case, stats: EndpointStats) -> Verdict:
    if case.finding:
        return Trouble(case.finding)
    return Clear(messages.reactivated()) if stats.endpoint.active else _out_of_use(case, stats)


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


@at_an_endpoint
def old_secret(case: Case, stats: EndpointStats) -> Verdict:
    if ending := _out_of_use(case, stats):
        return ending
    if secrets.secret_age(case.situation, stats.endpoint) <= case.span("days"):
        return Clear(messages.secret_young())
    return Trouble(case.finding) if case.finding else None


def _out_of_use(case: Case, stats: EndpointStats) -> Clear | None:
    if stats.endpoint.status is EndpointStatus.INACTIVE:
        return DEACTIVATED
    return (
        Clear(messages.written_off(), recovered=False)
        if case.situation.is_written_off(stats.endpoint)
        else None
    )
