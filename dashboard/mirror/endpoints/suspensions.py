"""Records when an endpoint was suspended. The provider gives no times, so each end lies between two looks."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import among, db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.mirror.endpoints.models import BlindSpot, Endpoint, Suspension
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus


def see(endpoint: Endpoint, status: EndpointStatus, asked_at: datetime) -> None:
    """The endpoint had this status at some moment from `asked_at` to now. The caller holds the connection's lock."""
    current = ongoing(endpoint)
    if status is EndpointStatus.SUSPENDED and current:
        current.last_seen_at = asked_at
        if (
            not endpoint.retired_at
        ):  # A retired endpoint stays suspended for ever, and has nothing more to lose.
            current.reopen()
    elif status is EndpointStatus.SUSPENDED:
        db.session.add(
            Suspension(
                endpoint=endpoint,
                began_after=clock.trusted(endpoint.seen_active_at),
                began_by=clock.now(),
                last_seen_at=asked_at,
                blind_spots={BlindSpot.RESTORED: []} if endpoint.connection.restored else {},
            )
        )
    elif status is EndpointStatus.ACTIVE:
        endpoint.seen_active_at = asked_at
        if current:
            current.ended_by = clock.now()
    endpoint.status = status


def ongoing(endpoint: Endpoint) -> Suspension | None:
    return db.session.scalar(sa.select(Suspension).filter_by(endpoint_id=endpoint.id, ended_by=None))


def list_suspensions(endpoint: Endpoint, limit: int = 20) -> list[Suspension]:
    query = sa.select(Suspension).filter_by(endpoint_id=endpoint.id)
    return list(db.session.scalars(query.order_by(Suspension.id.desc()).limit(limit)))


def at_endpoints(endpoints: Collection[Endpoint]) -> list[Suspension]:
    """Oldest first."""
    query = sa.select(Suspension).where(among(Suspension.endpoint_id, endpoints))
    return list(db.session.scalars(query.order_by(Suspension.id))) if endpoints else []


def unaccounted_for(endpoints: Collection[Endpoint]) -> list[Suspension]:
    """Those that are over, and may have lost events that the dead-letter queue lacks."""
    losing = [each for each in endpoints if not (each.is_capture or each.connection.can(Capability.HISTORY))]
    over = (each for each in at_endpoints(losing) if not each.in_force)
    return [each for each in over if each.awaits_reconciling or not each.recorded]


def doubt_after_restore() -> None:
    """What capture received after the backup was made is gone."""
    for suspension in db.session.scalars(sa.select(Suspension).filter_by(ended_by=None)):
        suspension.blind_spots = suspension.blind_spots | {BlindSpot.RESTORED: []}


def get(suspension_id: int) -> Suspension:
    if suspension := db.session.get(Suspension, suspension_id):
        return suspension
    raise NotFound(_("There is no such suspension."))
