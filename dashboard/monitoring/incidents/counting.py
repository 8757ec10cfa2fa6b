"""Keeps each incident's figures up to date, by counting again only the slots that have changed.

The worker does it every few seconds. The API and the exports do whatever is left before they read them, and a page does
so if little is left.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import BATCH, among, batches, changed_rows, db, lock
from dashboard.core.encrypted_columns import undisclosed
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import changed
from dashboard.mirror.deliveries.changed import ChangedSlot
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching.outcomes import may_know_events
from dashboard.monitoring.incidents import costs, members
from dashboard.monitoring.incidents.figures import Figures
from dashboard.monitoring.incidents.models import Incident, IncidentSlice

SLOTS_A_TRANSACTION = 96
SLOTS_FOR_A_PAGE = 24
MOST_FOR_A_PAGE = 1000
"""The events of the incidents that a page will count again."""


class Recount(NamedTuple):
    incident_id: int
    slot: int
    figures: Figures


def catch_up(endpoints: Collection[Endpoint] | None = None) -> None:
    """For these endpoints, or for all. Any number of processes may do it at once."""
    for endpoint in _marked(endpoints):
        versions = _marks(endpoint)
        touched = _incidents_by_slot(endpoint, versions)
        for slots in batches(versions.keys() - touched.keys(), BATCH):
            _store(endpoint, {slot: versions[slot] for slot in slots}, [])
        _recount(endpoint, versions, touched)


def catch_up_if_quick(endpoints: Collection[Endpoint]) -> set[int]:
    """For a page, which leaves a large outage to the worker. Returns the keys of the incidents that are behind."""
    behind: set[int] = set()
    for endpoint in _marked(endpoints):
        versions = _marks(endpoint)
        touched = _incidents_by_slot(endpoint, versions)
        incidents = _incidents(set[int]().union(*touched.values()))
        sizes = [each.figures.affected for each in incidents.values() if not each.withdrawn]
        is_quick = len(touched) <= SLOTS_FOR_A_PAGE and sum(sizes) <= MOST_FOR_A_PAGE
        if is_quick or 0 in sizes:  # One that has not been counted yet would seem to have affected nothing.
            _recount(endpoint, versions, touched)
        else:
            behind.update(incidents)
    return behind


def start_again() -> None:
    """Drop all the figures without reading them, and have them counted afresh. In the caller's transaction."""
    counted = defaultdict[int, list[int]](list)
    for endpoint_id, slot in db.session.execute(
        sa.select(Incident.endpoint_id, IncidentSlice.slot).join(IncidentSlice)
    ):
        counted[endpoint_id].append(slot)
    for endpoint_id, slots in counted.items():
        changed.mark_slots(endpoint_id, slots)
    changed_rows(sa.delete(IncidentSlice))
    changed_rows(sa.update(Incident).values(figures=Figures()))


def _marked(endpoints: Collection[Endpoint] | None) -> Sequence[Endpoint]:
    query = sa.select(Endpoint).where(sa.exists().where(ChangedSlot.endpoint_id == Endpoint.id))
    return db.session.scalars(
        query if endpoints is None else query.where(among(Endpoint.id, endpoints))
    ).all()


def _marks(endpoint: Endpoint) -> dict[int, int]:
    """By slot, its version. They are read before all else, so whatever changes meanwhile leaves its mark standing."""
    marked = sa.select(ChangedSlot.slot, ChangedSlot.version).filter_by(endpoint_id=endpoint.id)
    return dict(db.session.execute(marked.order_by(ChangedSlot.slot)).all())


def _recount(endpoint: Endpoint, versions: dict[int, int], touched: dict[int, set[int]]) -> None:
    for slots in batches(sorted(touched), SLOTS_A_TRANSACTION):
        incidents = _incidents({key for slot in slots for key in touched[slot]})
        captured = may_know_events(endpoint, changed.start_of(slots[0]), changed.start_of(slots[-1] + 1))
        recounts = [
            Recount(key, slot, _count(incidents[key], slot, captured=captured))
            for slot in slots
            for key in touched[slot]
        ]
        _store(endpoint, {slot: versions[slot] for slot in slots}, recounts)


def _incidents(keys: Collection[int]) -> dict[int, Incident]:
    query = sa.select(Incident).where(Incident.id.in_(keys)).execution_options(populate_existing=True)
    return {each.id: each for each in db.session.scalars(query)} if keys else {}


def _incidents_by_slot(endpoint: Endpoint, slots: Collection[int]) -> dict[int, set[int]]:
    """The keys of those that have deliveries in each of these slots, or had when it was last counted."""
    if not slots:
        return {}
    start, end = changed.start_of(min(slots)), changed.start_of(max(slots) + 1)
    its_own = sa.select(Incident.id).filter_by(endpoint_id=endpoint.id)
    periods = its_own.add_columns(Incident.started_at, Incident.last_failure_at)
    found: dict[int, set[int]] = {}
    for key, first, last in db.session.execute(
        periods.where(Incident.started_at < end, Incident.last_failure_at >= start)
    ):
        for slot in changed.slots_between(first, last):
            found.setdefault(slot, set()).add(key)
    lost = its_own.add_columns(changed.CHAIN_SLOT).join(Chain, Chain.suspension_id == Incident.suspension_id)
    counted = its_own.add_columns(IncidentSlice.slot).join(IncidentSlice)
    for query in (
        lost.where(Chain.occurred_at >= start, Chain.occurred_at < end).distinct(),
        counted.where(IncidentSlice.slot.between(min(slots), max(slots))),
    ):
        for key, slot in db.session.execute(query):
            found.setdefault(slot, set()).add(key)
    return {slot: found[slot] for slot in slots if slot in found}


@undisclosed()
def _count(incident: Incident, slot: int, *, captured: bool) -> Figures:
    if (period := members.period_in(incident, slot)) is None:
        return Figures()
    figures = members.count(incident, period)
    return figures + costs.of(incident, period) if captured else figures


@transaction()
def _store(endpoint: Endpoint, versions: dict[int, int], recounts: Sequence[Recount]) -> None:
    """A slot with no mark any more has been counted by another process, perhaps from newer facts."""
    lock(Endpoint, endpoint.id)
    its_marks = ChangedSlot.endpoint_id == endpoint.id
    standing = set(
        db.session.scalars(sa.select(ChangedSlot.slot).where(its_marks, ChangedSlot.slot.in_(versions)))
    )
    unchanged = sa.tuple_(ChangedSlot.slot, ChangedSlot.version).in_(versions.items())
    changed_rows(sa.delete(ChangedSlot).where(its_marks, ChangedSlot.slot.in_(versions), unchanged))
    _replace_slices([each for each in recounts if each.slot in standing])


def _replace_slices(recounts: Sequence[Recount]) -> None:
    if not recounts:
        return
    keys, slots = {each.incident_id for each in recounts}, {each.slot for each in recounts}
    incidents = _incidents(keys)
    stored = sa.select(IncidentSlice).where(
        IncidentSlice.incident_id.in_(keys), IncidentSlice.slot.in_(slots)
    )
    slices = {(each.incident_id, each.slot): each for each in db.session.scalars(stored)}
    for incident_id, slot, figures in recounts:
        incident, old = incidents[incident_id], slices.get((incident_id, slot))
        incident.figures += figures
        if old:
            incident.figures -= old.figures
            old.figures = figures
        elif figures != Figures():
            db.session.add(IncidentSlice(incident_id=incident_id, slot=slot, figures=figures))
        incident.outstanding = incident.counts.outstanding
