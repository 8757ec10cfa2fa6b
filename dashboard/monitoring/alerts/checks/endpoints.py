"""Checks the endpoints themselves: changes made outside Hookwatch, rotations and secrets."""

from datetime import datetime

from dashboard.core.database import EPOCH
from dashboard.core.i18n import duration
from dashboard.core.text import plural
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries.retries import LONGEST_ATTEMPT
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts import queries, readings
from dashboard.monitoring.alerts.checks.subjects import (
    at_each_counted_endpoint,
    at_each_endpoint,
    until_deactivated,
)
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import DEACTIVATED, Clear, Finding, Verdict
from dashboard.operations.rotation import evidence
from dashboard.operations.rotation import queries as cutovers
from dashboard.providers.values import EndpointStatus

IF_MEANT = "If it was meant, acknowledge this alert to close it."
WRITTEN_OFF = Clear("An operator confirmed that the endpoint is out of use.", recovered=False)


@at_each_endpoint
def registered(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if (seen_at := _seen_outside(context, endpoint, Kind.REGISTER)) is None:
        return _out_of_use(context, endpoint)
    kinds = endpoint.event_types
    what = "every payment event" if kinds is None else plural(len(kinds), "type") + " of event"
    return Finding(
        title=f"{endpoint.label} was registered outside Hookwatch",
        detail=f"A new endpoint receives {what}.",
        advice=f"If nobody knows it, take it out of use and change the provider’s credentials. {IF_MEANT}",
        path=context.page_of(endpoint),
        since=seen_at,
    )


@at_each_endpoint
def deactivated(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if (seen_at := _seen_outside(context, endpoint, Kind.DEACTIVATE)) is None:
        replaced = any(each.active and each.url == endpoint.url for each in context.endpoints)
        return Clear("An endpoint at that address is active.") if replaced else None
    return Finding(
        title=f"{endpoint.label} was deactivated outside Hookwatch",
        detail="It gets no more events.",
        advice=f"If your app still needs it, register its address again. {IF_MEANT}",
        path=context.page_of(endpoint),
        since=seen_at,
    )


@at_each_endpoint
def suspended(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if endpoint.active:
        return Clear("It is active again. Reconcile the events that were dropped.")
    if endpoint.status is not EndpointStatus.SUSPENDED:
        return _out_of_use(context, endpoint)
    suspension = suspensions.ongoing(endpoint)
    return Finding(
        title=f"{endpoint.label} is suspended",
        detail=f"{context.connection.profile.label} is throwing its events away.",
        advice="Fix the receiver, then reactivate the endpoint.",
        path=context.page_of(endpoint),
        since=suspension.began_by if suspension else context.now,
    )


@at_each_endpoint
def unknown_status(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if endpoint.active:
        return Clear("It is active again. Check for events that it missed.")
    if endpoint.status is not EndpointStatus.UNKNOWN:
        return Clear(f"It is now {endpoint.status}.", recovered=False)
    if queries.is_written_off(endpoint):
        return None
    provider = context.connection.profile.label
    return Finding(
        title=f"{endpoint.label} is no longer known to be active",
        detail=f"{provider} has stopped listing it, or gives a status that Hookwatch does not know."
        " It may get no events.",
        advice=f"Look it up at {provider}, and check that your app still gets events. {IF_MEANT}",
        path=context.page_of(endpoint),
        since=endpoint.seen_active_at or endpoint.first_seen_at,
    )


@at_each_counted_endpoint
@until_deactivated
def rotation(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    """A checklist that was closed without evidence is as unverified as an open one."""
    cutover = cutovers.latest_rotation(endpoint)
    if cutover is None or cutover.call is None:
        return None
    answered = cutover.answered
    rotated_at = (cutover.provider_rotated_at if answered else None) or cutover.call.created_at
    success = endpoint.last_success_at or EPOCH
    long_after = success >= rotated_at + LONGEST_ATTEMPT  # Spares `proof` a long history.
    if long_after or (answered and success >= rotated_at and evidence.proof(cutover)):
        return Clear("A delivery has succeeded since the rotation.")
    if (readings.last_failure(endpoint) or EPOCH) < max(rotated_at, success):
        return None
    suspected_at = context.suspect(Rule.ROTATION, endpoint.provider_id)
    context.await_full_pass(endpoint, Rule.ROTATION)
    if context.lasted(suspected_at) < context.span(Rule.ROTATION, "minutes"):
        return None
    return Finding(
        title=f"The new secret of {endpoint.label} is unverified, and deliveries fail",
        detail="No delivery has proved that the receiver has the new secret.",
        advice="Deploy the new secret to every receiver. If nobody has it, rotate again.",
        path=f"/rotations/{cutover.id}",
        since=rotated_at,
    )


@at_each_endpoint
def old_secret(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if ending := _out_of_use(context, endpoint):
        return ending
    since = endpoint.secret_set_at or endpoint.first_seen_at
    if (age := context.now - since) <= context.span(Rule.OLD_SECRET, "days"):
        return Clear("The secret is within the age allowed.")
    return Finding(
        title=f"The secret of {endpoint.label} is due for rotation",
        detail=f"It was issued {duration(age)} ago."
        if endpoint.secret_set_at
        else f"Hookwatch has watched it for {duration(age)}, and knows of no rotation.",
        advice="Rotate it from the endpoint’s page, at a time when you can deploy.",
        path=context.page_of(endpoint),
        since=since,
    )


def _seen_outside(context: EvaluationContext, endpoint: Endpoint, action: Kind) -> datetime | None:
    change = (endpoint.provider_id, action)
    return max(
        (each.at for each in context.outside_changes if (each.target, each.action) == change), default=None
    )


def _out_of_use(context: EvaluationContext, endpoint: Endpoint) -> Clear | None:
    if endpoint.status is EndpointStatus.INACTIVE:
        return DEACTIVATED
    return WRITTEN_OFF if queries.is_written_off(endpoint) else None
