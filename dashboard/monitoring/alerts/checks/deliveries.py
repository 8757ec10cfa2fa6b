"""Checks each endpoint's deliveries: failing, stuck, stalled and owed."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from dashboard.core.database import EPOCH, from_micros, to_micros
from dashboard.core.i18n import between, duration
from dashboard.core.text import plural
from dashboard.mirror.deliveries import dead_letters, health, tallies
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts import judging, queries, readings
from dashboard.monitoring.alerts.checks import outages
from dashboard.monitoring.alerts.checks.subjects import at_each_counted_endpoint, until_deactivated
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Finding, Verdict
from dashboard.providers.values import DeliveryStatus

MOST_CAUSES = 200
RUN_OUT = "Its retries have run out, and nothing has succeeded since."
NOTHING_OWED: dict[str, Any] = {"newest": 0, "causes": [], "arrived": 0}


@at_each_counted_endpoint
@until_deactivated
def failing(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if streak := outages.lasting_streak(context, Rule.FAILING, endpoint):
        return _outage(context, endpoint, streak.since)
    alert, finding = context.alert(Rule.FAILING, endpoint.provider_id), _many_failing(context, endpoint)
    # Only a full pass can tell what share of recent events these are.
    unsure = (
        readings.uncounted_retrying(endpoint, 0 if alert else judging.PERSISTENT_ATTEMPTS) >= judging.MANY
    )
    if alert and not (finding or unsure) and outages.may_be_over(context, Rule.FAILING, endpoint):
        return Clear(f"Deliveries succeed again. {_still_missing(endpoint, alert.since)}".strip())
    if alert or unsure:
        context.await_full_pass(endpoint, Rule.FAILING)
    return finding


def _many_failing(context: EvaluationContext, endpoint: Endpoint) -> Finding | None:
    already_open = context.alert(Rule.FAILING, endpoint.provider_id) is not None
    many = max(judging.MANY, context.threshold(Rule.FAILING, "events"))
    backlog = readings.backlog(endpoint, many)
    if not (backlog and judging.is_widespread(backlog, many, already_open=already_open)):
        return None
    lasted = context.lasted(context.suspect(Rule.FAILING, endpoint.provider_id, "share"))
    if not (already_open or (backlog.persistent >= many and lasted >= context.span(Rule.FAILING, "seconds"))):
        return None
    outage = _outage(context, endpoint, backlog.since)
    some_succeed = (endpoint.last_success_at or EPOCH) >= backlog.since
    return replace(
        outage,
        title=f"{endpoint.label} is partly failing" if some_succeed else outage.title,
        detail=f"{backlog.retrying:,} of {backlog.events:,} recent events are retrying. {outage.detail}",
    )


def _outage(context: EvaluationContext, endpoint: Endpoint, since: datetime) -> Finding:
    cause = readings.latest_cause(endpoint)
    countdown = health.countdowns([endpoint]).get(endpoint.id)
    if countdown:
        statuses, outlook = [DeliveryStatus.RETRYING], _outlook(endpoint, countdown, context.now)
    elif readings.retries_under_way(endpoint):
        statuses, outlook = [DeliveryStatus.RETRYING, *health.WAITING], "A retry is under way."
    else:
        statuses, outlook = [DeliveryStatus.DEAD_LETTER], RUN_OUT
    return Finding(
        title=f"{endpoint.label} is failing",
        detail=f"Cause: {outages.named(cause)}.",
        advice=cause.remedy,
        path=context.path("/deliveries", endpoint=endpoint.provider_id, status=statuses),
        since=since,
        outlook=outlook,
        deadline=countdown.first_dead_letter.earliest if countdown else None,
        cause=cause.key,
        final_title=f"{endpoint.label} is failing",
        memory={"success": outages.last_success(endpoint)},
    )


@at_each_counted_endpoint
@until_deactivated
def stuck(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    subject = endpoint.provider_id
    if context.alert(Rule.FAILING, subject) or isinstance(
        context.verdicts.get((Rule.FAILING, subject)), Finding
    ):
        return None
    alert = context.alert(Rule.STUCK, subject)
    conditions = [Delivery.attempt_count >= context.threshold(Rule.STUCK, "attempts")]
    if not alert and (outage := queries.last_resolved(context.connection, Rule.FAILING, subject)):
        # What an outage left behind is waiting for its next retry, and is not stuck until that fails.
        conditions.append(Delivery.failed_at > outage.resolved_at)
    oldest = readings.oldest_retrying(endpoint, *conditions)
    if oldest and (countdown := health.countdowns([endpoint], *conditions).get(endpoint.id)):
        gives_way = alert is None and _may_yet_be_failing(context, subject)
        return None if gives_way else _stuck_events(context, oldest, countdown)
    if alert is None or endpoint.id in context.unwatched or readings.waiting(endpoint, *conditions):
        return None
    return _wait_is_over("No event is stuck any more.", endpoint, alert.since)


def _may_yet_be_failing(context: EvaluationContext, subject: str) -> bool:
    """Timed from the stuck event, since each success starts the suspicion of an outage afresh."""
    patience = context.span(Rule.FAILING, "seconds") + judging.FULL_PASS_PATIENCE
    lasted = context.lasted(context.suspect(Rule.STUCK, subject))
    return context.is_suspected(Rule.FAILING, subject) and lasted < patience


def _stuck_events(context: EvaluationContext, oldest: Delivery, countdown: Countdown) -> Finding:
    endpoint, cause = oldest.endpoint, readings.cause_of_delivery(oldest)
    return Finding(
        title=f"{plural(countdown.size, 'event')} stuck at {endpoint.label}",
        detail=f"{'The oldest' if countdown.size > 1 else 'It'} has failed {oldest.attempt_count} times."
        f" Cause: {outages.named(cause)}.",
        advice=cause.remedy,
        path=context.path("/deliveries", endpoint=endpoint.provider_id, status="retrying"),
        since=oldest.created_at,
        outlook=_outlook(endpoint, countdown, context.now),
        deadline=countdown.first_dead_letter.earliest,
        cause=cause.key,
        final_title=f"Events stuck at {endpoint.label}",
    )


@at_each_counted_endpoint
@until_deactivated
def stalled(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    if endpoint.id in context.unwatched:  # They may have been attempted, unseen.
        return None
    provider = context.connection.profile.label
    if late := readings.waiting(
        endpoint, health.due_before(context.now - context.span(Rule.STALLED, "minutes"))
    ):
        count, since = late
        return Finding(
            title=f"Deliveries to {endpoint.label} have stalled",
            detail=f"{provider} has left {plural(count, 'delivery')} waiting,"
            f" for up to {duration(context.now - since)}.",
            advice=f"Check {provider}’s own status, and tell its support.",
            path=context.path("/deliveries", endpoint=endpoint.provider_id, status=health.WAITING),
            since=since,
        )
    alert = context.alert(Rule.STALLED, endpoint.provider_id)
    return _wait_is_over("No delivery is overdue any more.", endpoint, alert.since) if alert else None


@at_each_counted_endpoint
def owed(context: EvaluationContext, endpoint: Endpoint) -> Verdict:
    alert, debt = context.alert(Rule.OWED, endpoint.provider_id), readings.debt(endpoint)
    if debt is None:
        return Clear("Every dead letter there has been recovered or dismissed.")
    if alert is None and debt.count < context.threshold(Rule.OWED, "events"):
        return None
    memory, pending_update = alert.memory if alert else NOTHING_OWED, None
    memory = memory | {"arrived": min(memory["arrived"], to_micros(context.now))}  # The clock may step back.
    if debt.newest_id > memory["newest"]:
        new_causes = readings.owed_causes(endpoint, memory["newest"]) - set(memory["causes"])
        quiet_for = context.now - from_micros(memory["arrived"])
        pending_update = judging.owed_news(new_causes, quiet_for, context.span(Rule.OWED, "minutes"))
        known = [*memory["causes"], *sorted(new_causes)][-MOST_CAUSES:]
        memory = {"newest": debt.newest_id, "causes": known, "arrived": to_micros(context.now)}
    return Finding(
        title=f"{plural(debt.count, 'dead letter')} owed at {endpoint.label}",
        detail=f"{context.connection.profile.label} has given up on {'them' if debt.count > 1 else 'it'}."
        f" Latest cause: {outages.named(readings.cause_of_chain(debt.newest_id))}.",
        advice="Fix the receiver, then redeliver. Dismiss what your app no longer needs."
        if endpoint.active
        else "The endpoint is not active, so nothing can be redelivered. Reconcile by hand, then dismiss.",
        path=context.path("/dead-letters", endpoint=endpoint.provider_id),
        since=debt.since,
        pending_update=pending_update,
        final_title=f"Dead letters owed at {endpoint.label}",
        memory=memory,
    )


def _outlook(endpoint: Endpoint, countdown: Countdown, now: datetime) -> str:
    first = countdown.first_dead_letter
    left = between(first.earliest - now, first.latest - now)
    which = "Next" if dead_letters.owed([endpoint]) else "First"
    return f"{plural(countdown.size, 'delivery')} retrying. {which} dead letter in {left}."


def _wait_is_over(reason: str, endpoint: Endpoint, since: datetime) -> Clear:
    """A wait also ends when its event is lost, which is no recovery."""
    told = f"{reason} {_still_missing(endpoint, since)}".strip()
    return Clear(told, recovered=not readings.lost_since(endpoint, since))


def _still_missing(endpoint: Endpoint, since: datetime) -> str:
    """So that a notice of recovery is never taken to mean that the app has everything.

    Cancelled and unknown deliveries stay so for good, and only the incident's own are counted.
    """
    countdown, debt = health.countdowns([endpoint]).get(endpoint.id), readings.debt(endpoint)
    retrying = (countdown.size if countdown else 0) + readings.retries_under_way(endpoint)
    parts = [f"{plural(retrying, 'delivery')} awaiting a retry"] if retrying else []
    parts += [plural(debt.count, "dead letter")] if debt else []
    totals = tallies.by_status(tallies.between([endpoint], since, None))
    if cancelled := totals[DeliveryStatus.CANCELLED]:
        parts.append(plural(cancelled, "cancelled delivery"))
    if unknown := totals[DeliveryStatus.UNKNOWN]:
        parts.append(f"{plural(unknown, 'delivery')} of unknown status")
    return f"Your app still lacks {' and '.join(parts)}." if parts else ""
