"""The triggers of the rules about deliveries: failing, stuck, stalled and dead."""

from dataclasses import astuple, replace
from datetime import datetime, timedelta
from typing import Any

from dashboard.core.database import EPOCH, MICROSECOND, from_micros, to_micros
from dashboard.core.messages import Message
from dashboard.mirror.deliveries.stats import EndpointStats, overdue
from dashboard.monitoring.alerts import messages, queries
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.triggers import outages
from dashboard.monitoring.alerts.triggers.common import (
    all_resolved,
    at_a_counted_endpoint,
    at_an_endpoint,
    until_deactivated,
)
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health import measures
from dashboard.monitoring.health.checks.deliveries import countdown_message
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.limits import persistent_attempts
from dashboard.monitoring.health.measures import StuckEvents
from dashboard.monitoring.health.messages import deliveries as findings
from dashboard.monitoring.health.messages import sentences
from dashboard.providers.profile import Capability

MANY = 10
LARGE_SHARE = 0.2
"""Retries keep the share low: with 70% of attempts failing, under a third of recent events are retrying."""
LINGERING_SHARE = 0.1
"""Lower, so that a share which hovers at the limit neither resolves nor relapses."""
MOST_CAUSES = 200
NOTHING_SEEN: dict[str, Any] = {"newest": 0, "causes": [], "arrived": 0}


@at_a_counted_endpoint
@until_deactivated
def failing(case: Case, stats: EndpointStats) -> Verdict:
    if case.finding and (streak := outages.lasting_streak(case, stats)):
        return _outage(
            replace(case.finding, title=findings.failing(stats.endpoint.label), since=streak.since), stats
        )
    alert, trouble = case.alert, _many_failing(case, stats)
    # Only a full pass can tell what share of recent events these are.
    attempts = 0 if alert else persistent_attempts(stats.endpoint)
    unsure = stats.retrying >= MANY and measures.uncounted_retrying(stats.endpoint, attempts) >= MANY
    if alert and not (trouble or unsure) and outages.may_be_over(case, stats):
        return Clear(_with_what_is_missing(messages.succeeding(), stats, alert.since))
    if unsure or (alert and (trouble or not stats.in_retry)):
        case.await_full_pass(stats.endpoint)
    return trouble


def _many_failing(case: Case, stats: EndpointStats) -> Trouble | None:
    """A large share of recent events are retrying, though others may succeed."""
    endpoint, many = stats.endpoint, max(MANY, case.thresholds["events"])
    if case.finding is None or stats.retrying < many or (backlog := measures.backlog(endpoint, many)) is None:
        return None
    if backlog.retrying < (LINGERING_SHARE if case.alert else LARGE_SHARE) * backlog.events:
        return None
    lasted = case.lasted("share")
    if not (case.alert or (backlog.persistent >= many and lasted >= case.span("seconds"))):
        return None
    some_succeed = (endpoint.last_success_at or EPOCH) >= backlog.since
    title = (messages.partly_failing if some_succeed else findings.failing)(endpoint.label)
    detail = sentences([messages.share_retrying(backlog.retrying, backlog.events), case.finding.detail])
    return _outage(replace(case.finding, title=title, detail=detail, since=backlog.since), stats)


def _outage(finding: Finding, stats: EndpointStats) -> Trouble:
    return Trouble(finding, final_title=findings.failing(stats.endpoint.label), memory=outages.memory(stats))


@at_a_counted_endpoint
@until_deactivated
def stuck(case: Case, stats: EndpointStats) -> Verdict:
    """Tell of events that have failed many times. It gives way to `failing`, which is judged first."""
    context, outage = case.context, (Rule.FAILING, case.subject)
    if outage in context.alerts or isinstance(context.verdicts.get(outage), Trouble):
        return None
    attempts, failed_since = case.thresholds["attempts"], EPOCH
    last_outage = None if case.alert else queries.last_resolved(case.situation.connection, *outage)
    if last_outage and last_outage.resolved_at:
        # What an outage left behind is waiting for its next retry, and is not stuck until that fails.
        failed_since = last_outage.resolved_at + MICROSECOND
    if case.finding and (events := measures.stuck_events(stats.endpoint, attempts, failed_since)):
        gives_way = case.alert is None and _may_yet_be_failing(case)
        return None if gives_way else _stuck_events(case.finding, stats, events)
    if (
        not case.alert
        or stats.endpoint.id in context.unwatched
        or measures.is_attempting(stats.endpoint, attempts)
    ):
        return None
    return _wait_is_over(messages.none_stuck(), stats, case.alert.since)


def _may_yet_be_failing(case: Case) -> bool:
    """Timed from the stuck event, since each success starts the suspicion of an outage afresh."""
    wait = timedelta(seconds=case.context.policy[Rule.FAILING].thresholds["seconds"])
    patient = case.lasted() < wait + outages.FULL_PASS_PATIENCE
    return patient and case.context.is_suspected(Rule.FAILING, case.subject)


def _stuck_events(finding: Finding, stats: EndpointStats, events: StuckEvents) -> Trouble:
    """The part of the finding that is stuck."""
    oldest, countdown, label = events.oldest, events.countdown, stats.endpoint.label
    part = replace(
        finding,
        title=messages.stuck(countdown.size, label),
        detail=sentences(
            [messages.stuck_detail(oldest.attempts, countdown.size > 1), findings.cause(oldest.key)]
        ),
        advice=findings.remedy(oldest.key, oldest.after_rotation),
        since=oldest.first_at,
        outlook=countdown_message(stats, countdown),
        countdown=countdown,
        cause=oldest.key,
    )
    return Trouble(part, final_title=messages.stuck_over(label))


@at_a_counted_endpoint
@until_deactivated
def stalled(case: Case, stats: EndpointStats) -> Verdict:
    endpoint, finding, now = stats.endpoint, case.finding, case.context.now
    if endpoint.id in case.context.unwatched:  # They may have been attempted, unseen.
        return None
    if finding and (late := overdue([endpoint], now - case.span("minutes")).get(endpoint.id)):
        detail = findings.stalled_detail(case.situation.provider, late.size, now - late.since)
        return Trouble(
            replace(finding, detail=detail, since=late.since, target=replace(finding.target, before=None))
        )
    return _wait_is_over(messages.none_overdue(), stats, case.alert.since) if case.alert else None


@at_an_endpoint
def unresolved(case: Case, stats: EndpointStats) -> Verdict:
    """Tell of dead letters. New ones are told again if they have a new cause, or come after a quiet spell."""
    if stats.endpoint.counted_until is None and case.situation.connection.can(Capability.HISTORY):
        return None
    if (finding := case.finding) is None:
        return all_resolved(messages.none_unresolved(), stats, case.alert) if case.alert else None
    if case.alert is None and _suspension_is_open(case):
        return None
    large_enough = case.alert is not None or finding.size >= case.thresholds["events"]
    if not large_enough or (newest := measures.newest_dead_letter(stats.endpoint)) is None:
        return None
    (key, failure), now, update = newest, case.context.now, None
    memory = case.alert.memory if case.alert else NOTHING_SEEN
    memory = memory | {"arrived": min(memory["arrived"], to_micros(now))}  # The clock may step back.
    if key > memory["newest"]:
        new_causes = measures.dead_letter_causes(stats.endpoint, memory["newest"]) - set(memory["causes"])
        if new_causes:
            update = messages.new_cause()
        elif now - from_micros(memory["arrived"]) >= case.span("minutes"):
            update = messages.after_quiet_spell()
        known = [*memory["causes"], *sorted(new_causes)][-MOST_CAUSES:]
        memory = {"newest": key, "causes": known, "arrived": to_micros(now)}
    detail = sentences([finding.detail, findings.latest_cause(failure.key)])
    return Trouble(
        replace(finding, detail=detail), update, messages.unresolved_over(stats.endpoint.label), memory
    )


def _suspension_is_open(case: Case) -> bool:
    """That alert, which is judged first, lasts for as long as the endpoint has dead letters."""
    key = (Rule.SUSPENDED, case.subject)
    verdict = case.context.verdicts.get(key)
    return isinstance(verdict, Trouble) or (verdict is None and key in case.context.alerts)


def _wait_is_over(reason: Message, stats: EndpointStats, since: datetime) -> Clear:
    """A wait also ends when its event is lost, which is no recovery."""
    return Clear(
        _with_what_is_missing(reason, stats, since), recovered=not measures.lost_since(stats.endpoint, since)
    )


def _with_what_is_missing(reason: Message, stats: EndpointStats, since: datetime) -> Message:
    """So that a notice of recovery is never taken to mean that the app has everything."""
    missing = astuple(measures.undelivered(stats, since))
    return sentences([reason, messages.still_undelivered(*missing)]) if any(missing) else reason
