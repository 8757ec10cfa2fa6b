"""Reads what the Capture page shows of one connection, so that its templates run no queries."""

from dataclasses import dataclass
from datetime import datetime

from dashboard.core.database import preload
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.events.gaps import Gaps
from dashboard.mirror.events.models import Capture, Standing
from dashboard.monitoring.health.capture import CaptureHealth
from dashboard.operations.capture import actions
from dashboard.operations.endpoints import switching
from dashboard.providers.values import EndpointStatus


@dataclass(frozen=True)
class GapCounts:
    capture: Capture
    missed: int
    dead_but_stored: int
    retrying: int
    cancelled: int
    acknowledged_elsewhere: int
    """Only once the capture is off. Until then it is the card's `missing_count`."""
    uncaptured_types: list[str]
    suspensions: list[Suspension]


@dataclass(frozen=True)
class CaptureCard:
    connection: Connection
    capture: Capture | None
    endpoint: Endpoint | None
    condition: str
    address_changed: bool
    suspension: Suspension | None
    unconfirmed_reactivation: Operation | None
    deactivated_outside_at: datetime | None
    last_event_at: datetime | None
    recent_events: int
    unchecked: int
    disowned: int
    missing_count: int
    fillable: int
    gaps: list[GapCounts]
    """Of each capture that got an endpoint, newest first."""


def capture_card(connection: Connection) -> CaptureCard:
    health = CaptureHealth(connection)
    capture, endpoint = health.capture, health.endpoint
    preload(capture, Capture.last_try, Capture.earlier_call)
    suspended = endpoint if endpoint and endpoint.status is EndpointStatus.SUSPENDED else None
    return CaptureCard(
        connection=connection,
        capture=capture,
        endpoint=endpoint,
        condition=health.condition,
        address_changed=capture is not None and not capture.url.startswith(actions.receiver_url("")),
        suspension=suspensions.ongoing(suspended) if suspended else None,
        unconfirmed_reactivation=switching.unconfirmed_call(suspended, Kind.REACTIVATE)
        if suspended
        else None,
        deactivated_outside_at=None if capture else health.deactivated_outside_at,
        last_event_at=health.last_event_at,
        recent_events=health.recent_events if capture else 0,
        unchecked=health.standing(Standing.UNCHECKED) if capture else 0,
        disowned=health.standing(Standing.DISOWNED) if capture else 0,
        missing_count=health.missing_count,
        fillable=health.gaps[capture].fillable if capture and endpoint else 0,
        gaps=[_count(each) for each in health.gaps.values()],
    )


def _count(gaps: Gaps) -> GapCounts:
    return GapCounts(
        capture=gaps.capture,
        missed=gaps.missed,
        dead_but_stored=gaps.dead - gaps.missed,
        retrying=gaps.retrying,
        cancelled=gaps.cancelled,
        acknowledged_elsewhere=gaps.acknowledged_elsewhere if gaps.capture.stopped_at else 0,
        uncaptured_types=gaps.uncaptured_types,
        suspensions=gaps.suspensions,
    )
