"""Checks that capture is still getting its copy of each event."""

from dashboard.mirror.events.models import CapturePhase
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import capture as messages
from dashboard.monitoring.health.messages import sentences
from dashboard.monitoring.health.messages.deliveries import cause
from dashboard.monitoring.health.readings import Readings
from dashboard.monitoring.health.targets import Place, Target

CAPTURE_PAGE = Target(Place.CAPTURE)


def stopped(readings: Readings) -> Findings:
    """Its endpoint is not active. Once that is confirmed as meant, it lasts only while capture is on."""
    endpoint = readings.capture.last_endpoint if _has_an_endpoint(readings) else None
    if endpoint is None or endpoint.active:
        return
    is_on = endpoint is readings.capture.endpoint
    seen_at = max(
        (each.seen_at for each in readings.outside_changes if each.endpoint is endpoint), default=None
    )
    news = seen_at is not None and not readings.is_confirmed(FindingKind.CAPTURE_STOPPED, endpoint, seen_at)
    if is_on or (news and readings.capture.deactivated_outside_at):
        yield Finding(
            FindingKind.CAPTURE_STOPPED,
            readings.connection,
            title=messages.capture_stopped(),
            detail=messages.capture_stopped_detail(readings.provider, endpoint.status),
            advice=messages.capture_stopped_advice(),
            target=CAPTURE_PAGE,
            since=seen_at,
            confirmable=news,
        )


def failing(readings: Readings) -> Findings:
    stats = readings.capture.deliveries if _has_an_endpoint(readings) else None
    if stats and stats.first_failure and stats.last_failure:
        yield Finding(
            FindingKind.CAPTURE_FAILING,
            stats.endpoint,
            title=messages.capture_failing(),
            detail=sentences(
                [messages.capture_failing_detail(readings.provider), cause(stats.last_failure.key)]
            ),
            advice=messages.capture_address_advice(),
            target=CAPTURE_PAGE,
            since=stats.failing_since,
            size=stats.in_retry,
            cause=stats.last_failure.key,
        )


def bypassed(readings: Readings) -> Findings:
    """Something else answers at its address, or a restored backup lacks the events."""
    if _has_an_endpoint(readings) and (size := readings.capture.missing_count):
        yield Finding(
            FindingKind.CAPTURE_BYPASSED,
            readings.connection,
            title=messages.capture_lacks_payloads(),
            detail=messages.capture_bypassed_detail(readings.provider, size),
            advice=messages.capture_address_advice(),
            target=CAPTURE_PAGE,
            size=size,
        )


def refusing(readings: Readings) -> Findings:
    capture = readings.capture.capture if _has_an_endpoint(readings) else None
    if capture and capture.last_refused_at:
        last_event_at = readings.capture.last_event_at
        if last_event_at is None or capture.last_refused_at > last_event_at:
            yield Finding(
                FindingKind.CAPTURE_REFUSING,
                readings.connection,
                title=messages.capture_lacks_payloads(),
                detail=messages.capture_refusing_detail(),
                advice=messages.see_capture_page(),
                target=CAPTURE_PAGE,
                since=last_event_at,
            )


def in_doubt(readings: Readings) -> Findings:
    capture = readings.capture.capture
    if (
        capture
        and capture.phase is not CapturePhase.CALLING
        and (capture.phase is not CapturePhase.ON or not capture.endpoint)
    ):
        yield Finding(
            FindingKind.CAPTURE_IN_DOUBT,
            readings.connection,
            title=messages.capture_lacks_payloads(),
            detail=messages.capture_in_doubt_detail(),
            advice=messages.see_capture_page(),
            target=CAPTURE_PAGE,
            since=capture.started_at,
        )


def _has_an_endpoint(readings: Readings) -> bool:
    """Spares the queries where capture has never been on."""
    return any(each.is_capture for each in readings.every_endpoint)
