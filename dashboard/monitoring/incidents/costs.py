"""The money in an incident's events. It comes from payloads, so it is only for a role that may read those."""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from dashboard.mirror.payments import money
from dashboard.mirror.payments.money import Asset
from dashboard.mirror.payments.symbols import Symbols
from dashboard.monitoring.incidents import affected
from dashboard.monitoring.incidents.affected import GOT_THERE, UNCERTAIN
from dashboard.monitoring.incidents.figures import Figures
from dashboard.monitoring.incidents.members import Period
from dashboard.monitoring.incidents.models import Incident


class IncidentAmount(NamedTuple):
    event_type: str
    asset: Asset
    events: int
    total: Decimal
    missing: Decimal
    """The part that is known not to have arrived."""


def of(incident: Incident, period: Period) -> Figures:
    events = affected.identified(incident, period)
    missing = [each for each in events if each.outcome not in (*GOT_THERE, UNCERTAIN)]
    return Figures(
        identified=len(events),
        undecided=sum(each.outcome == UNCERTAIN for each in events),
        amounts=money.add_up(each.facts for each in events if each.facts),
        missing=money.add_up(each.facts for each in missing if each.facts),
    )


def amounts(incidents: Collection[Incident]) -> dict[int, list[IncidentAmount]]:
    """From each one's stored figures, with the symbols that are known by now."""
    symbols = Symbols()
    return {each.id: _amounts(each, symbols) for each in incidents}


def _amounts(incident: Incident, symbols: Symbols) -> list[IncidentAmount]:
    connection, figures = incident.endpoint.connection, incident.figures
    missing = {
        (each.event_type, each.asset): each.total for each in symbols.combine(connection, figures.missing)
    }
    return [
        IncidentAmount(*each, missing.get((each.event_type, each.asset), Decimal()))
        for each in symbols.combine(connection, figures.amounts)
    ]
