"""Checks rotations, and the secrets that they leave."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from dashboard.core.database import EPOCH
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import secrets as messages
from dashboard.monitoring.health.readings import Readings
from dashboard.monitoring.health.targets import Place, Target, endpoint_target
from dashboard.operations.rotation import evidence
from dashboard.operations.rotation import queries as cutovers
from dashboard.operations.rotation.models import Cutover, CutoverStep
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus


@dataclass(frozen=True)
class LastRotation:
    cutover: Cutover
    at: datetime
    proven: bool
    """A delivery that must have been signed with the new secret has succeeded."""


def unfinished_cutover(readings: Readings) -> Findings:
    for cutover in cutovers.unfinished(readings.connection):
        if cutover.call and cutover.step is not CutoverStep.PREPARE:
            yield Finding(
                FindingKind.CUTOVER,
                cutover,
                title=messages.cutover(cutover.label, cutover.registering),
                detail=messages.cutover_detail(
                    cutover.step, cutover.call.actor, readings.now - cutover.call.created_at
                ),
                advice=messages.open_the_checklist(),
                target=_checklist(cutover),
                since=cutover.call.created_at,
            )


def unproven(readings: Readings) -> Findings:
    """Deliveries fail after a rotation. Closing its checklist without evidence proves nothing."""
    failing = {
        stats.endpoint: stats.last_failure
        for stats in readings.stats
        if stats.last_failure
        and stats.last_failure.last_at >= (stats.endpoint.last_success_at or EPOCH)
        and stats.endpoint.status is not EndpointStatus.INACTIVE
    }
    latest = cutovers.latest_rotations(failing)
    for endpoint, failure in failing.items():
        rotation = _as_last(endpoint, latest.get(endpoint.id))
        if rotation and not rotation.proven and failure.last_at >= rotation.at:
            yield Finding(
                FindingKind.UNPROVEN_SECRET,
                endpoint,
                title=messages.unproven_secret(endpoint.label),
                detail=messages.unproven_secret_detail(),
                advice=messages.unproven_secret_advice(),
                target=_checklist(rotation.cutover),
                since=rotation.at,
            )


def doubted(readings: Readings) -> Findings:
    for cutover in cutovers.left_in_doubt(readings.connection):
        yield Finding(
            FindingKind.DOUBTED_SECRET,
            cutover,
            title=messages.doubted_secret(cutover.label),
            detail=messages.doubted_secret_detail(cutover.closed_by or ""),
            advice=messages.doubted_secret_advice(readings.connection.can(Capability.HISTORY)),
            target=_checklist(cutover),
            since=cutover.closed_at,
        )


def old(readings: Readings) -> Findings:
    for endpoint in readings.every_endpoint:
        age = secret_age(readings, endpoint)
        if age > readings.limits.secret_age and not readings.is_out_of_use(endpoint):
            advice = messages.old_capture_secret_advice if endpoint.is_capture else messages.old_secret_advice
            yield Finding(
                FindingKind.OLD_SECRET,
                endpoint,
                title=messages.old_secret(endpoint.label),
                detail=messages.old_secret_detail(
                    timedelta(days=age.days), endpoint.secret_set_at is not None
                ),
                advice=advice(),
                target=endpoint_target(endpoint),
                since=readings.now - age,
            )


def secret_age(readings: Readings, endpoint: Endpoint) -> timedelta:
    """Its age, or if it was not issued through Hookwatch, the least that its age can be."""
    return readings.now - (endpoint.secret_set_at or endpoint.first_seen_at)


def last_rotation(endpoint: Endpoint) -> LastRotation | None:
    return _as_last(endpoint, cutovers.latest_rotation(endpoint))


def _as_last(endpoint: Endpoint, cutover: Cutover | None) -> LastRotation | None:
    if cutover is None or cutover.call is None:
        return None
    at = (cutover.provider_rotated_at if cutover.answered else None) or cutover.call.created_at
    success = endpoint.last_success_at or EPOCH
    long_after = success >= at + endpoint.connection.profile.longest_attempt  # Spares `proof` a long history.
    return LastRotation(cutover, at, long_after or (success >= at and evidence.proof(cutover) is not None))


def _checklist(cutover: Cutover) -> Target:
    return Target(Place.ROTATION, str(cutover.id))
