"""Checks that capture is still getting its copy of each event."""

from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import queries as captures
from dashboard.monitoring.alerts import readings
from dashboard.monitoring.alerts.checks import outages
from dashboard.monitoring.alerts.checks.endpoints import IF_MEANT
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Finding, Verdict, Verdicts

NOT_CAPTURING = Clear("Capture no longer uses that endpoint.", recovered=False)


def stopped(context: EvaluationContext) -> Verdicts:
    """It opens on the change and not on the state, so that acknowledging it closes it for good."""
    capture = captures.latest(context.connection)
    if capture is None or (endpoint := capture.endpoint) is None:
        return
    seen = [entry.at for entry in context.outside_changes if entry.target == endpoint.provider_id]
    if capture.stopped_at and not captures.deactivated_outside_at(capture):
        yield "", Clear("Capture was turned off.", recovered=False)
    elif endpoint.active:
        yield "", Clear("Capture’s endpoint is active. What came in between was not captured.")
    elif seen:
        finding = Finding(
            title="Capture has stopped",
            detail=f"Its endpoint’s status at {context.connection.profile.label} is {endpoint.status},"
            " so payloads are not being kept.",
            advice=f"Reactivate it, or turn it on again, on the Capture page. {IF_MEANT}",
            path=context.path("/capture"),
            since=seen[-1],
        )
        yield "", finding


def failing(context: EvaluationContext) -> Verdicts:
    verdicts: dict[str, Verdict] = dict.fromkeys(context.subjects(Rule.CAPTURE_FAILING), NOT_CAPTURING)
    capture = captures.current(context.connection)
    if capture and (endpoint := capture.endpoint):
        verdicts[endpoint.provider_id] = _failing(context, endpoint) if endpoint.counted_until else None
    yield from verdicts.items()


def _failing(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if streak := outages.lasting_streak(context, Rule.CAPTURE_FAILING, endpoint):
        cause = readings.latest_cause(endpoint)
        return Finding(
            title="Capture is failing",
            detail=f"{context.connection.profile.label} cannot deliver to capture’s address,"
            f" so payloads are not being kept. Cause: {outages.named(cause)}.",
            advice="Check that the provider can reach Hookwatch’s capture URL, through any proxy.",
            path=context.path("/capture"),
            since=streak.since,
            cause=cause.key,
            memory={"success": outages.last_success(endpoint)},
        )
    if outages.may_be_over(context, Rule.CAPTURE_FAILING, endpoint):
        return Clear("Capture gets events again. The Capture page shows what it missed.")
    return None
