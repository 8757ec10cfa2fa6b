"""Tells when every delivery to an endpoint fails, for the app's endpoints and for capture's alike."""

from dashboard.core.database import EPOCH, to_micros
from dashboard.mirror.deliveries import causes
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts import judging, readings
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.judging import Streak
from dashboard.monitoring.alerts.rules import Rule


def lasting_streak(context: EvaluationContext, rule: Rule, endpoint: Endpoint) -> Streak | None:
    """The failures since the last success, once they are enough for the rule."""
    streak, unbroken = readings.streak(endpoint), _is_unbroken(context, rule, endpoint)
    if not (streak and (unbroken or judging.looks_failing(streak, context.threshold(rule, "events")))):
        return None
    suspected_at = context.suspect(rule, endpoint.provider_id, last_success(endpoint))
    if unbroken:
        _await_a_success(context, rule, endpoint)
        return streak
    read_in_full = readings.counted_until(endpoint) >= suspected_at
    if streak.most_attempts > 1 and not read_in_full:
        context.await_full_pass(endpoint, rule)
    lasted, wait = context.lasted(suspected_at), context.span(rule, "seconds")
    return streak if judging.is_failing(streak, lasted, wait, read_in_full=read_in_full) else None


def may_be_over(context: EvaluationContext, rule: Rule, endpoint: Endpoint) -> bool:
    """Its alert is open, a delivery has been seen to succeed, and no new outage is suspected."""
    subject = endpoint.provider_id
    if context.alert(rule, subject) is None or _is_unbroken(context, rule, endpoint):
        return False
    return endpoint.id not in context.unwatched and not context.is_suspected(rule, subject)


def last_success(endpoint: Endpoint) -> int:
    return to_micros(endpoint.last_success_at or EPOCH)


def named(cause: Cause) -> str:
    """The text of an unrecognised error may hold the receiver's reply, so it stays behind the link."""
    return "an unrecognised error" if cause.key.startswith(causes.UNRECOGNISED) else cause.label


def _is_unbroken(context: EvaluationContext, rule: Rule, endpoint: Endpoint) -> bool:
    alert = context.alert(rule, endpoint.provider_id)
    return alert is not None and alert.memory["success"] == last_success(endpoint)


def _await_a_success(context: EvaluationContext, rule: Rule, endpoint: Endpoint) -> None:
    """While new failures keep coming, no download is needed to tell that the outage goes on."""
    failed_at = to_micros(readings.last_failure(endpoint) or EPOCH)
    quiet_since = context.first_seen(f"failure {endpoint.id} {failed_at}")
    if context.now - quiet_since >= context.full_pass:
        context.await_full_pass(endpoint, rule)
