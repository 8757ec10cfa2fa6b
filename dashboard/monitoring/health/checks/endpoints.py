"""Checks the endpoints themselves: their status, and changes made outside Hookwatch."""

from collections.abc import Iterator

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, db
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import ChangeKind, Endpoint, EndpointChange, Suspension
from dashboard.mirror.events import missed
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import endpoints as messages
from dashboard.monitoring.health.messages.secrets import open_the_checklist
from dashboard.monitoring.health.readings import Readings, last_known_at
from dashboard.monitoring.health.targets import Place, Target, endpoint_target
from dashboard.operations.endpoint_moves import queries as moves
from dashboard.operations.endpoint_moves.progress import MoveProgress
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus


def suspended(readings: Readings) -> Findings:
    for endpoint in readings.endpoints:
        if endpoint.status is EndpointStatus.SUSPENDED and not endpoint.retired_at:
            suspension = suspensions.ongoing(endpoint)
            yield Finding(
                FindingKind.SUSPENDED,
                endpoint,
                title=messages.suspended(endpoint.label),
                detail=messages.suspended_detail(readings.provider),
                advice=messages.suspended_advice(),
                target=_suspension_target(suspension) if suspension else endpoint_target(endpoint),
                since=suspension.began_by if suspension else None,
            )


def unreconciled(readings: Readings) -> Findings:
    """A suspension is over, and the dead-letter queue cannot be taken for all that it lost."""
    for suspension in suspensions.unaccounted_for(readings.endpoints):
        by_hand, label = suspension.awaits_reconciling, suspension.endpoint.label
        yield Finding(
            FindingKind.UNRECONCILED,
            suspension,
            title=(messages.unreconciled if by_hand else messages.unrecorded)(label),
            detail=messages.unreconciled_detail(*missed.to_reconcile(suspension))
            if by_hand
            else messages.unrecorded_detail(),
            advice=messages.unreconciled_advice(readings.provider)
            if by_hand
            else messages.unrecorded_advice(),
            target=_suspension_target(suspension),
            since=suspension.began_by,
        )


def registered(readings: Readings) -> Findings:
    """It ends when the endpoint is taken out of use, unless that was over before anyone could see it."""
    for endpoint, change in _unconfirmed(readings, ChangeKind.REGISTERED, FindingKind.REGISTERED):
        came_and_went = endpoint.status is EndpointStatus.INACTIVE and endpoint.seen_active_at is None
        if came_and_went or not readings.is_out_of_use(endpoint):
            types = endpoint.event_types
            yield Finding(
                FindingKind.REGISTERED,
                endpoint,
                title=messages.registered(endpoint.label),
                detail=messages.registered_detail(None if types is None else len(types)),
                advice=messages.registered_advice(),
                target=endpoint_target(endpoint),
                since=change.seen_at,
                confirmable=True,
            )


def deactivated(readings: Readings) -> Findings:
    """It ends once the endpoint, or one that replaces it, has been seen active."""
    for endpoint, change in _unconfirmed(readings, ChangeKind.DEACTIVATED, FindingKind.DEACTIVATED):
        if not (_was_active_since(endpoint, change) or _was_replaced(readings, endpoint, change)):
            yield Finding(
                FindingKind.DEACTIVATED,
                endpoint,
                title=messages.deactivated(endpoint.label),
                detail=messages.deactivated_detail(),
                advice=messages.deactivated_advice(),
                target=endpoint_target(endpoint),
                since=change.seen_at,
                confirmable=True,
            )


def unknown(readings: Readings) -> Findings:
    """Where there is a history it outlasts a confirmation, since no all-clear can cover that endpoint."""
    for endpoint in readings.endpoints:
        if endpoint.status is EndpointStatus.UNKNOWN and not endpoint.retired_at:
            written_off = readings.is_written_off(endpoint)
            if readings.connection.can(Capability.HISTORY) or not written_off:
                yield Finding(
                    FindingKind.UNKNOWN_ENDPOINT,
                    endpoint,
                    title=messages.unknown_endpoint(endpoint.label),
                    detail=messages.unknown_endpoint_detail(readings.provider),
                    advice=messages.unknown_endpoint_advice(readings.provider),
                    target=endpoint_target(endpoint),
                    since=last_known_at(endpoint),
                    confirmable=not written_off,
                )


def unfinished_move(readings: Readings) -> Findings:
    for move in moves.unfinished(readings.connection):
        yield Finding(
            FindingKind.ENDPOINT_MOVE,
            move,
            title=messages.endpoint_move(move.old.label),
            detail=messages.endpoint_move_detail(MoveProgress(move).step, move.started_by),
            advice=open_the_checklist(),
            target=Target(Place.ENDPOINT_MOVE, str(move.id)),
            since=move.started_at,
        )


def none_active(readings: Readings) -> Findings:
    reachable = (EndpointStatus.ACTIVE, EndpointStatus.SUSPENDED)  # A suspension is a finding of its own.
    in_use = (each for each in readings.endpoints if not each.retired_at)
    if readings.freshness.complete_at and not any(each.status in reachable for each in in_use):
        yield Finding(
            FindingKind.NO_ENDPOINT,
            readings.connection,
            title=messages.no_endpoint(),
            detail=messages.no_endpoint_detail(),
            advice=messages.no_endpoint_advice(),
            target=Target(Place.ENDPOINTS),
        )


def _suspension_target(suspension: Suspension) -> Target:
    return Target(Place.SUSPENSION, str(suspension.id))


def _unconfirmed(
    readings: Readings, change: ChangeKind, kind: FindingKind
) -> Iterator[tuple[Endpoint, EndpointChange]]:
    """The app's endpoints that someone else changed in this way, each with the last such change."""
    latest = {each.endpoint_id: each for each in readings.outside_changes if each.kind is change}
    for endpoint in readings.endpoints:
        if (last := latest.get(endpoint.id)) and not readings.is_confirmed(kind, endpoint, last.seen_at):
            yield endpoint, last


def _was_active_since(endpoint: Endpoint, change: EndpointChange) -> bool:
    if clock.is_ahead(change.seen_at):
        return endpoint.active
    return (endpoint.seen_active_at or EPOCH) > change.seen_at


def _was_replaced(readings: Readings, endpoint: Endpoint, deactivation: EndpointChange) -> bool:
    """A replacement has its address, gets all its events, and appeared later by the order of changes."""
    candidates = [
        each.id
        for each in readings.endpoints
        if each is not endpoint
        and each.url == endpoint.url
        and each.seen_active_at
        and _covers(each, endpoint)
    ]
    appeared = sa.select(EndpointChange.id).filter_by(kind=ChangeKind.REGISTERED)
    later = appeared.where(EndpointChange.endpoint_id.in_(candidates), EndpointChange.id > deactivation.id)
    return bool(candidates and db.session.scalar(later.limit(1)))


def _covers(new: Endpoint, old: Endpoint) -> bool:
    if new.event_types is None:
        return True
    return old.event_types is not None and set(old.event_types) <= set(new.event_types)
