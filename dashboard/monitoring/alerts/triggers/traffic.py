"""The trigger of the rule about silence."""

from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.triggers.common import at_a_counted_endpoint, until_deactivated
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health import measures
from dashboard.monitoring.health.checks.traffic import usual_events


@at_a_counted_endpoint
@until_deactivated
def silent(case: Case, stats: EndpointStats) -> Verdict:
    """Only a full pass shows that nothing came, so one is asked for when the silence would be an alert by now."""
    if (last := stats.last_event_at) is None:
        return None
    if case.alert and last > case.alert.since:
        return Clear(messages.events_arrive())
    if not case.situation.freshness.fresh:
        return None
    silence, events, now = case.span("minutes"), case.thresholds["events"], case.context.now
    finding, counted_until = case.finding, measures.counted_until(stats.endpoint)
    trouble = (
        Trouble(finding) if finding and finding.size >= events and counted_until - last >= silence else None
    )
    if case.alert or (not trouble and now - last >= silence and usual_events(stats, now, events)):
        case.await_full_pass(stats.endpoint)
    return trouble
