"""Checks that events still come to an endpoint that usually gets them."""

from datetime import datetime

from dashboard.core.i18n import duration
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts import judging, readings
from dashboard.monitoring.alerts.checks.subjects import at_each_counted_endpoint, until_deactivated
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Finding, Verdict


@at_each_counted_endpoint
@until_deactivated
def silent(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    """Only a full pass shows that nothing came. Where the last one is old, a new one is asked for."""
    if context.between_full_passes or not (span := readings.traffic_span(endpoint)):
        return None
    first, last = span
    if (alert := context.alert(Rule.SILENT, endpoint.provider_id)) and last > alert.since:
        return Clear("Events are arriving again.")
    if not context.freshness.fresh:
        return None
    until = readings.counted_until(endpoint)
    usual = _expected(context, endpoint, first, last, until)
    if alert or (not usual and _expected(context, endpoint, first, last, context.now)):
        context.await_full_pass(endpoint, Rule.SILENT)
    if not usual:
        return None
    return Finding(
        title=f"{endpoint.label} has gone silent",
        detail=f"No event for {duration(until - last)}."
        f" It usually gets at least {usual:,} in this stretch of the week.",
        advice=f"Check that payments are being made, and {context.connection.profile.label}’s own status.",
        path=context.page_of(endpoint),
        since=last,
    )


def _expected(
    context: EvaluationContext, endpoint: Endpoint, first: datetime, last: datetime, until: datetime
) -> int:
    """The events that usually come from `last` to `until`, or 0 if their lack is no cause for an alert."""
    if until - last < context.span(Rule.SILENT, "minutes"):
        return 0
    weeks = judging.earlier_weeks(first, last, until)
    usual = judging.usual([tallies.between([endpoint], *week).total() for week in weeks])
    return usual if usual >= context.threshold(Rule.SILENT, "events") else 0
