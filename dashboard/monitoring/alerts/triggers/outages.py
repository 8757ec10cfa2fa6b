"""Tells when failures have lasted long enough to be an outage, for the app's endpoints and capture's alike."""

from datetime import timedelta

from dashboard.core.database import EPOCH, to_micros
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.health import measures
from dashboard.monitoring.health.limits import lone_attempts
from dashboard.monitoring.health.measures import Streak

FULL_PASS_PATIENCE = timedelta(seconds=30)
"""Only a full pass shows the successes between failures, so one is waited for, though not for long."""


def lasting_streak(case: Case, stats: EndpointStats) -> Streak | None:
    """The failures since the last success, once they are enough for the rule."""
    endpoint = stats.endpoint
    if case.finding is None or (streak := measures.streak(endpoint)) is None:
        return None
    if _is_unbroken(case, stats):
        case.suspected_at(_last_success(stats))
        await_a_success(case, stats)
        return streak
    if streak.events < case.thresholds["events"] and streak.most_attempts < lone_attempts(endpoint):
        return None
    read_in_full = measures.counted_until(endpoint) >= case.suspected_at(_last_success(stats))
    if streak.most_attempts <= 1:
        return None
    if not read_in_full:
        case.await_full_pass(endpoint)
    wait = case.span("seconds") + (timedelta() if read_in_full else FULL_PASS_PATIENCE)
    return streak if case.lasted(_last_success(stats)) >= wait else None


def await_a_success(case: Case, stats: EndpointStats) -> None:
    """Quick passes follow a retrying delivery, so while there is one, a recovery shows with no download."""
    if not stats.in_retry:
        case.await_full_pass(stats.endpoint)


def may_be_over(case: Case, stats: EndpointStats) -> bool:
    """Its alert is open, a delivery has been seen to succeed, and no new outage is suspected."""
    if case.alert is None or _is_unbroken(case, stats):
        return False
    context = case.context
    return stats.endpoint.id not in context.unwatched and not context.is_suspected(case.rule, case.subject)


def memory(stats: EndpointStats) -> dict[str, int]:
    return {"success": _last_success(stats)}


def _last_success(stats: EndpointStats) -> int:
    return to_micros(stats.endpoint.last_success_at or EPOCH)


def _is_unbroken(case: Case, stats: EndpointStats) -> bool:
    return case.alert is not None and case.alert.memory["success"] == _last_success(stats)
