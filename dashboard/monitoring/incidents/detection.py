"""Keeps the incidents in step with each endpoint's history and suspensions."""

import logging
from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import EPOCH, changed_rows, db, lock
from dashboard.core.leases import Lease, LeaseLost, try_lease, wait_for_lease
from dashboard.core.transactions import reset_after_error, transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import changed
from dashboard.mirror.deliveries.changed import ChangedHistory
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.deliveries.retrying import Retry
from dashboard.mirror.endpoints import changes
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.monitoring.health import limits
from dashboard.monitoring.incidents import members, outages, traces
from dashboard.monitoring.incidents.models import Ending, Incident, IncidentNote
from dashboard.monitoring.incidents.outages import NEVER, QUIET, Criteria, Outage
from dashboard.providers.values import EndpointStatus

CONTEXT = 3 * QUIET
"""How far before an outage the rule has to read, to see the short spells that lead up to it."""

NEVER_READ = ChangedHistory.since == EPOCH
_IS_OUTAGE = Incident.suspension_id.is_(None)
_HAS_ONGOING = sa.exists().where(
    Incident.endpoint_id == Endpoint.id, _IS_OUTAGE, Incident.ended_at.is_(None), ~Incident.withdrawn
)
_SUSPENSION_END = sa.func.coalesce(
    Suspension.ended_by,
    Endpoint.retired_at,
    sa.case((Endpoint.status != EndpointStatus.SUSPENDED, Suspension.last_seen_at)),
)
_BEGAN_IN_USE = Endpoint.retired_at.is_(None) | (
    Endpoint.retired_at >= sa.func.coalesce(Suspension.began_after, Suspension.began_by)
)

log = logging.getLogger(__name__)


def detect(*, wait: bool = False) -> None:
    """Follow whatever has changed. Without `wait`, pass over an endpoint that another process is working on."""
    _follow(_marked() | ((Endpoint.status == EndpointStatus.INACTIVE) & _HAS_ONGOING), wait)


def detect_new() -> None:
    """For whoever is about to tell people. It leaves the long reads of an ongoing outage to `detect`."""
    _follow(_marked() & ~_HAS_ONGOING)


def detect_after_upgrade() -> None:
    """Go through the histories that were stored before there were incidents. It is done once."""
    _follow(_marked(NEVER_READ))


def _marked(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return Endpoint.id.in_(sa.select(ChangedHistory.endpoint_id).where(*conditions))


def _follow(which: sa.ColumnElement[bool], wait: bool = False) -> None:
    """Only a whole history is read: a part may hold the failures and lack the successes.

    One endpoint's fault holds up no other, and no alert.
    """
    _follow_suspensions()
    whole = (~Endpoint.is_capture, Endpoint.counted_until.is_not(None), ~Connection.restored)
    for endpoint in db.session.scalars(sa.select(Endpoint).join(Connection).where(*whole, which)).all():
        with (wait_for_lease if wait else try_lease)(f"incidents:{endpoint.id}") as lease:
            try:
                if lease:
                    _follow_history(endpoint, lease)
            except LeaseLost:
                raise
            except Exception:
                reset_after_error()
                log.exception("The incidents of endpoint %s could not be worked out", endpoint.provider_id)


def _follow_suspensions() -> None:
    behind = (
        sa.select(Suspension)
        .join(Suspension.endpoint)
        .outerjoin(Incident, Incident.suspension_id == Suspension.id)
        .where(~Endpoint.is_capture, _BEGAN_IN_USE)
        .where(Incident.id.is_(None) | Incident.ended_at.is_distinct_from(_SUSPENSION_END))
    )
    for suspension in db.session.scalars(behind.order_by(Suspension.id)).all():
        _follow_suspension(suspension)


@transaction()
def _follow_suspension(suspension: Suspension) -> None:
    lock(Endpoint, suspension.endpoint_id)
    incident = db.session.scalar(sa.select(Incident).filter_by(suspension_id=suspension.id))
    if incident is None:
        start = suspension.began_after or suspension.began_by
        incident = _add(suspension.endpoint, start, start, suspension.ended_by)
        incident.suspension_id = suspension.id
        incident.from_history |= suspension.began_after is None
        its_chains = Chain.suspension_id == suspension.id
        incident.outstanding = None if db.session.scalar(sa.select(sa.exists().where(its_chains))) else 0
        changed.mark_chains(its_chains)
    if suspension.ended_by:
        incident.ended_at, incident.ending = suspension.ended_by, Ending.RECOVERED
    elif suspension.in_force:
        incident.ended_at = incident.ending = None
    else:
        incident.ended_at = suspension.endpoint.retired_at or suspension.last_seen_at
        incident.ending = Ending.UNPROVEN


def _follow_history(endpoint: Endpoint, lease: Lease) -> None:
    """All the reading comes first, so that sync never waits for it."""
    its_mark = ChangedHistory.endpoint_id == endpoint.id
    mark = db.session.execute(sa.select(ChangedHistory.since, ChangedHistory.version).where(its_mark)).first()
    since = mark.since if mark else clock.now()
    query = sa.select(Incident).filter_by(endpoint_id=endpoint.id, merged_into_id=None).where(_IS_OUTAGE)
    known = db.session.scalars(query.order_by(Incident.started_at)).all()
    if ongoing := _unbroken(endpoint, known, since):
        last_failure_at = members.last_failure_since(endpoint, ongoing.started_at) or ongoing.started_at
        start, found = ongoing.started_at, [Outage(ongoing.started_at, last_failure_at, None, False)]
    else:
        start, found = _read_again(endpoint, known, since)
    reconsidered = [each.id for each in known if each.last_failure_at >= start]
    with transaction():
        lease.fence()
        lock(Endpoint, endpoint.id)
        _store(endpoint, found, reconsidered)
        if mark:
            changed_rows(sa.delete(ChangedHistory).where(its_mark, ChangedHistory.version == mark.version))


def _unbroken(endpoint: Endpoint, known: Sequence[Incident], since: datetime) -> Incident | None:
    """The outage that all the changes are further failures of. It only grows, so it need not be read again."""
    ongoing = next((each for each in known if not (each.ended_at or each.withdrawn)), None)
    if ongoing is None or since < ongoing.started_at:
        return None
    return ongoing if (endpoint.last_success_at or EPOCH) < min(since, ongoing.last_failure_at) else None


def _read_again(
    endpoint: Endpoint, known: Sequence[Incident], since: datetime
) -> tuple[datetime, list[Outage]]:
    """The outages from a quiet moment before the changes on, and that moment."""
    criteria = Criteria(
        limits.current(endpoint.connection).failing_events,
        limits.lone_attempts(endpoint),
        endpoint.connection.profile.retries,
    )
    start = _oldest_failing(endpoint, since) - CONTEXT
    while True:
        for each in reversed(known):
            if not each.withdrawn and (each.ended_at or NEVER) + QUIET >= start:
                start = min(start, each.started_at - CONTEXT)
        found = outages.cut(traces.since(endpoint, start), criteria)
        if not found or found[0].started_at - CONTEXT >= start:
            return start, found
        start = found[0].started_at - 2 * CONTEXT


def _oldest_failing(endpoint: Endpoint, since: datetime) -> datetime:
    """The creation of the oldest delivery that was still failing then, or else that time itself."""
    failed = sa.select(sa.func.min(Delivery.created_at)).filter_by(endpoint_id=endpoint.id)
    retrying = sa.select(sa.func.min(Retry.created_at)).filter_by(endpoint_id=endpoint.id)
    both = sa.select(failed.where(Delivery.failed_at >= since).scalar_subquery(), retrying.scalar_subquery())
    return min([since, *filter(None, db.session.execute(both).one())])


def _store(endpoint: Endpoint, found: list[Outage], reconsidered: list[int]) -> None:
    """An outage takes the oldest incident that it overlaps, and absorbs the others."""
    query = sa.select(Incident).where(Incident.id.in_(reconsidered))
    unclaimed = list(db.session.scalars(query.order_by(Incident.withdrawn, Incident.id)))
    new_slots: set[int] = set()
    for outage in found:
        ended_at, ending = _ending(endpoint, outage)
        overlapping = [each for each in unclaimed if _overlap(each, outage)]
        unclaimed = [each for each in unclaimed if each not in overlapping]
        if overlapping:
            incident = overlapping[0]
            _move_edges(incident, outage)
        else:
            incident = _add(endpoint, outage.started_at, outage.last_failure_at, ended_at)
            new_slots.update(changed.slots_between(outage.started_at, outage.last_failure_at))
        incident.ended_at, incident.ending = ended_at, ending
        for other in overlapping[1:]:
            _merge(other, incident)
    changed.mark_slots(endpoint.id, new_slots)
    for incident in unclaimed:
        _withdraw(incident)


def _overlap(incident: Incident, outage: Outage) -> bool:
    return incident.started_at <= outage.last_failure_at and outage.started_at <= incident.last_failure_at


def _ending(endpoint: Endpoint, outage: Outage) -> tuple[datetime | None, Ending | None]:
    if outage.ended_at:
        return outage.ended_at, Ending.RECOVERED if outage.recovered else Ending.UNPROVEN
    if endpoint.status is not EndpointStatus.INACTIVE:
        return None, None
    seen = changes.deactivations([endpoint], outage.last_failure_at)
    return seen[0].seen_at if seen else outage.last_failure_at, Ending.DEACTIVATED


def _add(
    endpoint: Endpoint, started_at: datetime, last_failure_at: datetime, ended_at: datetime | None
) -> Incident:
    long_over = ended_at is not None and clock.now() - ended_at > QUIET
    incident = Incident(
        endpoint_id=endpoint.id,
        started_at=started_at,
        last_failure_at=last_failure_at,
        from_history=long_over or started_at < endpoint.first_seen_at,
    )
    db.session.add(incident)
    return incident


def _move_edges(incident: Incident, outage: Outage) -> None:
    old, new = (incident.started_at, incident.last_failure_at), (outage.started_at, outage.last_failure_at)
    for before, after in zip(old, new, strict=True):
        if before != after:
            _mark(incident, min(before, after), max(before, after))
    if incident.withdrawn:
        _mark(incident, *new)
    incident.started_at, incident.last_failure_at, incident.withdrawn = *new, False


def _merge(part: Incident, whole: Incident) -> None:
    _withdraw(part)
    part.merged_into_id = whole.id
    whole.alerted_at = min(filter(None, (whole.alerted_at, part.alerted_at)), default=None)
    changed_rows(sa.update(IncidentNote).filter_by(incident_id=part.id).values(incident_id=whole.id))


def _withdraw(incident: Incident) -> None:
    if not incident.withdrawn:
        incident.withdrawn, incident.ended_at = True, incident.ended_at or incident.last_failure_at
        _mark(incident, incident.started_at, incident.last_failure_at)


def _mark(incident: Incident, first: datetime, last: datetime) -> None:
    changed.mark_period(incident.endpoint_id, first, last)
