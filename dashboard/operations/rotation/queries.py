"""Finds cutovers."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation.models import Cutover, CutoverEnding, CutoverReason
from dashboard.providers.values import EndpointStatus


def get(cutover_id: int) -> Cutover:
    if cutover := db.session.get(Cutover, cutover_id):
        return cutover
    raise NotFound(_("There is no such rotation."))


def open_cutover(endpoint: Endpoint) -> Cutover | None:
    return db.session.scalar(sa.select(Cutover).filter_by(endpoint_id=endpoint.id, closed_at=None))


def unfinished(connection: Connection) -> list[Cutover]:
    query = sa.select(Cutover).filter_by(connection_id=connection.id, closed_at=None)
    return list(db.session.scalars(query.order_by(Cutover.id)))


def history(endpoint: Endpoint, limit: int = 10) -> list[Cutover]:
    query = sa.select(Cutover).filter_by(endpoint_id=endpoint.id).where(Cutover.tries > 0)
    return list(db.session.scalars(query.order_by(Cutover.id.desc()).limit(limit)))


def latest_rotation(endpoint: Endpoint) -> Cutover | None:
    """The last one that did, or may have, set the endpoint's secret."""
    query = sa.select(Cutover).filter_by(endpoint_id=endpoint.id).order_by(Cutover.id.desc())
    return next((each for each in db.session.scalars(query).all() if each.call), None)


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
    query = sa.select(Operation).where(
        Operation.kind == Kind.ROTATE,
        Operation.state.in_([State.SUCCEEDED, State.UNKNOWN]),
        Operation.created_at >= since,
        sa.tuple_(Operation.connection_id, Operation.target).in_(by_target),
    )
    found = db.session.scalars(query.order_by(Operation.id.desc()).limit(limit))
    return [(by_target[call.connection_id, call.target], call.created_at) for call in found]


def left_in_doubt(connection: Connection) -> list[Cutover]:
    """Closed after a lost reply, with no sign since that the endpoint's secret works, and no newer rotation."""
    query = sa.select(Cutover).join(Cutover.endpoint).where(Cutover.connection_id == connection.id)
    unproven = query.where(
        Cutover.ending == CutoverEnding.UNVERIFIED,
        Cutover.cleared_at.is_(None),
        Endpoint.status.in_([EndpointStatus.ACTIVE, EndpointStatus.SUSPENDED]),
        Endpoint.secret_set_at.is_(None),
        sa.func.coalesce(Endpoint.last_success_at, 0) < Cutover.closed_at,
    )
    found = db.session.scalars(unproven).all()
    return [each for each in found if each.endpoint and each is latest_rotation(each.endpoint)]
