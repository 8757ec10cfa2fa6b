"""Checks each endpoint's deliveries: those that fail, wait, are dead or have no known outcome."""

from collections.abc import Callable
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import EPOCH
from dashboard.core.messages import Message
from dashboard.mirror.deliveries import dismissals
from dashboard.mirror.deliveries.causes import NO_ERROR
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.deliveries.stats import LATE_AFTER, WAITING, EndpointStats
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.limits import lone_attempts
from dashboard.monitoring.health.messages import deliveries as messages
from dashboard.monitoring.health.readings import Readings
from dashboard.monitoring.health.targets import Place, Target, deliveries_target, endpoint_target
from dashboard.providers.profile import Capability
from dashboard.providers.values import DeliveryStatus, EndpointStatus


def failing(readings: Readings) -> Findings:
    for stats in readings.stats:
        if _is_failing(readings, stats):
            title = messages.failing(stats.endpoint.label)
            yield _failures(FindingKind.FAILING, stats, title, stats.failing_since)


def retrying(readings: Readings) -> Findings:
    """Whatever else succeeds, a delivery that has failed is heading for a dead letter."""
    for stats in readings.stats:
        if stats.in_retry and not _is_failing(readings, stats):
            title = messages.retrying(stats.in_retry, stats.endpoint.label)
            yield _failures(FindingKind.RETRYING, stats, title, stats.oldest_retry_at)


def stalled(readings: Readings) -> Findings:
    for stats in readings.stats:
        if stats.overdue:
            size, since = stats.overdue
            yield Finding(
                FindingKind.STALLED,
                stats.endpoint,
                title=messages.stalled(stats.endpoint.label),
                detail=messages.stalled_detail(readings.provider, size, readings.now - since),
                advice=messages.stalled_advice(readings.provider),
                target=deliveries_target(stats.endpoint, *WAITING, before=readings.now - LATE_AFTER),
                since=since,
                size=size,
            )


def unresolved(readings: Readings) -> Findings:
    for stats in readings.stats:
        if stats.unresolved:
            endpoint = stats.endpoint
            yield Finding(
                FindingKind.UNRESOLVED,
                endpoint,
                title=messages.unresolved(stats.unresolved, endpoint.label),
                detail=unresolved_detail(readings, stats.unresolved),
                advice=messages.unresolved_advice(
                    endpoint.active and readings.connection.can(Capability.REDELIVER)
                )
                if readings.connection.can(Capability.HISTORY)
                else messages.lost_advice(),
                target=Target(Place.DEAD_LETTERS, endpoint=endpoint.provider_id),
                since=stats.oldest_unresolved_at,
                size=stats.unresolved,
            )


def dropped(readings: Readings) -> Findings:
    endpoints = [each.endpoint for each in readings.stats if each.unfinished]
    if dismissals.awaiting(endpoints, dismissals.DROPPED)[1]:  # One query for all, since it is rare.
        yield from _in_doubt(readings, FindingKind.DROPPED, endpoints, dismissals.DROPPED, messages.dropped)


def unknown(readings: Readings) -> Findings:
    endpoints = [each.endpoint for each in readings.stats if each.unknown]
    yield from _in_doubt(
        readings, FindingKind.UNKNOWN_DELIVERY, endpoints, dismissals.UNKNOWN, messages.unknown_delivery
    )


def unresolved_detail(readings: Readings, count: int) -> Message:
    """With no history, every dead letter is a lost event."""
    words = (
        messages.unresolved_detail if readings.connection.can(Capability.HISTORY) else messages.lost_detail
    )
    return words(readings.provider, count)


def countdown_message(stats: EndpointStats, countdown: Countdown) -> Message:
    provider, first = stats.endpoint.connection.profile.label, countdown.first_dead_letter
    return messages.countdown(provider, countdown.size, first.earliest, first.latest, stats.unresolved > 0)


def _is_failing(readings: Readings, stats: EndpointStats) -> bool:
    """Two failures with no success since, or one event that came after the last success and keeps failing."""
    first, endpoint = stats.first_failure, stats.endpoint
    if first is None or endpoint.status is EndpointStatus.INACTIVE:
        return False
    lone = first.attempts >= lone_attempts(endpoint) and first.first_at >= (endpoint.last_success_at or EPOCH)
    return lone or stats.failures_since_success >= readings.limits.failing_events


def _failures(kind: FindingKind, stats: EndpointStats, title: Message, since: datetime | None) -> Finding:
    statuses: tuple[DeliveryStatus, ...]
    if stats.countdown:
        statuses, outlook = (DeliveryStatus.RETRYING,), countdown_message(stats, stats.countdown)
    elif stats.retries_under_way:
        statuses, outlook = (DeliveryStatus.RETRYING, *WAITING), messages.retry_under_way()
    else:
        statuses, outlook = (DeliveryStatus.DEAD_LETTER,), messages.retries_run_out()
    last = stats.last_failure
    cause = last.key if last else NO_ERROR
    return Finding(
        kind,
        stats.endpoint,
        title=title,
        detail=messages.cause(cause),
        advice=messages.remedy(cause, last is not None and last.after_rotation),
        target=endpoint_target(stats.endpoint),
        listing=deliveries_target(stats.endpoint, *statuses),
        since=since,
        size=stats.in_retry,
        outlook=outlook,
        countdown=stats.countdown,
        cause=cause,
    )


def _in_doubt(
    readings: Readings,
    kind: FindingKind,
    endpoints: list[Endpoint],
    which: sa.ColumnElement[bool],
    title: Callable[[int, str], Message],
) -> Findings:
    """Deliveries whose outcome only the app can tell."""
    for endpoint in endpoints:
        first, size = dismissals.awaiting([endpoint], which)
        if first:
            is_unknown = first.status is DeliveryStatus.UNKNOWN
            yield Finding(
                kind,
                endpoint,
                title=title(size, endpoint.label),
                detail=(messages.unknown_delivery_detail if is_unknown else messages.dropped_detail)(
                    readings.provider
                ),
                advice=messages.in_doubt_advice(size),
                target=Target(Place.DELIVERY, first.provider_id),
                listing=deliveries_target(endpoint, DeliveryStatus.UNKNOWN) if is_unknown else None,
                since=first.created_at,
                size=size,
            )
