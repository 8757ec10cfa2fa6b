"""Finds cutovers."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import db, preload
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation.models import Cutover, CutoverEnding, CutoverReason
from dashboard.providers.values import EndpointStatus

_NEWEST_FIRST = sa.select(Cutover).order_by(Cutover.id.desc())
_OF_ENDPOINT = _NEWEST_FIRST.filter_by(endpoint_id=sa.bindparam("endpoint"))
_OPEN = _OF_ENDPOINT.filter_by(closed_at=None)
_HISTORY = _OF_ENDPOINT.where(Cutover.tries > 0).limit(sa.bindparam("limit"))
_OF_ENDPOINTS = _NEWEST_FIRST.where(Cutover.endpoint_id.in_(sa.bindparam("endpoints", expanding=True)))
_OF_CONNECTION = sa.select(Cutover).filter_by(connection_id=sa.bindparam("connection"))
_UNFINISHED = _OF_CONNECTION.filter_by(closed_at=None).order_by(Cutover.id)
_UNPROVEN = _OF_CONNECTION.join(Endpoint, Endpoint.id == Cutover.endpoint_id).where(
    Cutover.ending == CutoverEnding.UNVERIFIED,
    Cutover.cleared_at.is_(None),
    Endpoint.status.in_([EndpointStatus.ACTIVE, EndpointStatus.SUSPENDED]),
    Endpoint.secret_set_at.is_(None),
    sa.func.coalesce(Endpoint.last_success_at, 0) < Cutover.closed_at,
)
_ROTATIONS = (
    sa.select(Operation)
    .where(Operation.kind == Kind.ROTATE, Operation.state.in_([State.SUCCEEDED, State.UNKNOWN]))
    .where(Operation.created_at >= sa.bindparam("since"))
    .where(sa.tuple_(Operation.connection_id, Operation.target).in_(sa.bindparam("targets", expanding=True)))
    .order_by(Operation.id.desc())
    .limit(sa.bindparam("limit"))
)


def get(cutover_id: int) -> Cutover:
    if cutover := db.session.get(Cutover, cutover_id):
        return cutover
    raise NotFound(_("There is no such rotation."))


def open_cutover(endpoint: Endpoint) -> Cutover | None:
    cutover = db.session.scalar(_OPEN, {"endpoint": endpoint.id})
    preload(cutover, Cutover.last_try, Cutover.earlier_call)
    return cutover


def unfinished(connection: Connection) -> list[Cutover]:
    return list(db.session.scalars(_UNFINISHED, {"connection": connection.id}))


def history(endpoint: Endpoint, limit: int = 10) -> list[Cutover]:
    return list(db.session.scalars(_HISTORY, {"endpoint": endpoint.id, "limit": limit}))


def latest_rotation(endpoint: Endpoint) -> Cutover | None:
    """The last one that did, or may have, set the endpoint's secret."""
    return latest_rotations([endpoint]).get(endpoint.id)


def latest_rotations(endpoints: Collection[Endpoint]) -> dict[int | None, Cutover]:
    """The same for several, by endpoint."""
    keys, latest = [each.id for each in endpoints], dict[int | None, Cutover]()
    for cutover in db.session.scalars(_OF_ENDPOINTS, {"endpoints": keys}).all() if keys else ():
        if cutover.endpoint_id not in latest and cutover.call:
            latest[cutover.endpoint_id] = cutover
    return latest


def calls(cutover: Cutover) -> list[Operation]:
    """Those that did, or may have, set the secret, oldest first."""
    if cutover.endpoint is None:
        return [cutover.call] if cutover.call else []
    dedupe_keys = [cutover.dedupe_key(number + 1) for number in range(cutover.tries)]
    provider_id = cutover.endpoint.provider_id
    ours = (Operation.target == provider_id) & Operation.dedupe_key.in_(dedupe_keys)
    if cutover.reason is CutoverReason.NEW_ENDPOINT:
        registered = (Operation.state == State.SUCCEEDED) & (Operation.kind == Kind.REGISTER)
        ours |= registered & (Operation.result == provider_id)
    query = sa.select(Operation).filter_by(connection_id=cutover.connection_id)
    return list(db.session.scalars(query.where(ours, Operation.state != State.FAILED).order_by(Operation.id)))


def rotations(
    endpoints: Collection[Endpoint], since: datetime, limit: int
) -> list[tuple[Endpoint, datetime]]:
    """When these endpoints' secrets were, or may have been, rotated. The newest come first."""
    by_target = {(each.connection_id, each.provider_id): each for each in endpoints}
    found = db.session.scalars(_ROTATIONS, {"since": since, "targets": list(by_target), "limit": limit})
    return [(by_target[call.connection_id, call.target], call.created_at) for call in found]


def left_in_doubt(connection: Connection) -> list[Cutover]:
    """Closed after a lost reply, with no sign since that the endpoint's secret works, and no newer rotation."""
    found = db.session.scalars(_UNPROVEN, {"connection": connection.id}).all()
    latest = latest_rotations([each.endpoint for each in found if each.endpoint])
    return [each for each in found if each is latest.get(each.endpoint_id)]
