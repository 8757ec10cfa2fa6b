"""The events that an incident affected, each with its payment where capture can name it."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.events.matching import outcomes
from dashboard.mirror.events.matching.outcomes import EventOutcome
from dashboard.mirror.events.matching.values import OriginalOutcome
from dashboard.mirror.events.queries import gone_among
from dashboard.mirror.payments import facts
from dashboard.mirror.payments.money import EventFacts
from dashboard.monitoring.incidents import members
from dashboard.monitoring.incidents.figures import IncidentOutcome
from dashboard.monitoring.incidents.members import Member, Period
from dashboard.monitoring.incidents.models import Incident, IncidentSlice

ARRIVED, NOT_ARRIVED, UNCERTAIN = "arrived", "not_arrived", "uncertain"
"""For an event whose possible deliveries differ: all arrived, none did, or some did."""
GOT_THERE = frozenset({"late", "recovered", ARRIVED})
_SAME_NAME = (
    IncidentOutcome.RETRYING,
    IncidentOutcome.LATE,
    IncidentOutcome.RECOVERED,
    IncidentOutcome.DISMISSED,
)
_OF_ORIGINAL = {
    OriginalOutcome.RETRYING: "retrying",
    OriginalOutcome.LATE: "late",
    OriginalOutcome.RECOVERED: "recovered",
    OriginalOutcome.REPLAYED: "recovered",
    OriginalOutcome.ELSEWHERE: "recovered",
    OriginalOutcome.DISMISSED: "dismissed",
}


class AffectedEvent(NamedTuple):
    event_type: str
    outcome: str
    """The name of one of the incident's five counts, or else `ARRIVED`, `NOT_ARRIVED` or `UNCERTAIN`."""
    delivery_id: str | None = None
    """None where it is not known which of several deliveries was its own."""
    created_at: datetime | None = None
    facts: EventFacts | None = None


def deliveries(incident: Incident) -> Iterator[AffectedEvent]:
    """With nothing from a payload, oldest first."""
    for period in _periods(incident):
        for each in members.listed(incident, period):
            yield AffectedEvent(each.event_type, _name(incident, each), each.public_id, each.created_at)


def events(incident: Incident) -> Iterator[AffectedEvent]:
    """Those that capture can name, and then one for each delivery that is left over."""
    paired: set[str] = set()
    loose = Counter[tuple[str, str]]()
    for period in _periods(incident):
        for event in identified(incident, period):
            if event.delivery_id:
                paired.add(event.delivery_id)
            else:
                loose[event.event_type, event.outcome] += 1
            yield event
    in_groups = {event_type for event_type, _outcome in loose}
    for each in deliveries(incident):
        if each.delivery_id not in paired and not _take(loose, each):
            yield each._replace(delivery_id=None, created_at=None) if each.event_type in in_groups else each


def identified(incident: Incident, period: Period) -> list[AffectedEvent]:
    if not outcomes.may_know_events(incident.endpoint, *period):
        return []
    found = outcomes.affected(incident.endpoint, *period).events
    ours = {each.key: each for each in members.listed(incident, period)} if found else {}
    pairs = [(each, ours[each.nearest[0].key]) for each in found if each.nearest[0].key in ours]
    keys = {event.event_id for event, _nearest in pairs}
    known = facts.facts_of(keys - gone_among(keys).keys())
    return [
        AffectedEvent(
            nearest.event_type,
            _outcome(incident, event, nearest),
            nearest.public_id if len(event.nearest) == 1 else None,
            nearest.created_at,
            known[event.event_id],
        )
        for event, nearest in pairs
        if event.event_id in known
    ]


def _periods(incident: Incident) -> list[Period]:
    slots = db.session.scalars(
        sa.select(IncidentSlice.slot).filter_by(incident_id=incident.id).order_by(IncidentSlice.slot)
    )
    return [period for slot in slots if (period := members.period_in(incident, slot))]


def _outcome(incident: Incident, event: EventOutcome, nearest: Member) -> str:
    if event.outcome:
        return _name(incident, nearest)
    first, *others = possible = {_OF_ORIGINAL.get(each, "unresolved") for each in event.possible}
    if not others:
        return first
    if possible.isdisjoint(GOT_THERE):
        return NOT_ARRIVED
    return ARRIVED if possible <= GOT_THERE else UNCERTAIN


def _name(incident: Incident, member: Member) -> str:
    if member.outcome is IncidentOutcome.CANCELLED and not incident.counts.cancelled:
        return IncidentOutcome.DISMISSED.value
    return member.outcome.value if member.outcome in _SAME_NAME else "unresolved"


def _take(loose: Counter[tuple[str, str]], delivery: AffectedEvent) -> bool:
    """Whether an event that was listed with no delivery can stand for this one."""
    for outcome in (delivery.outcome, ARRIVED if delivery.outcome in GOT_THERE else NOT_ARRIVED, UNCERTAIN):
        if loose[delivery.event_type, outcome]:
            loose[delivery.event_type, outcome] -= 1
            return True
    return False
