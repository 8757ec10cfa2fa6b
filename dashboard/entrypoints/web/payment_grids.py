"""A payment's events by endpoints: what each got, and how what it lacks can be sent."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import reach
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.models import Event
from dashboard.mirror.events.reach import Reach, ReachStatus
from dashboard.mirror.payments.money import EventFacts
from dashboard.mirror.payments.queries import Payment
from dashboard.mirror.replays.reach import reach_of
from dashboard.operations.recovery import eligibility


class GridCell(NamedTuple):
    reach: Reach
    chain: Chain | None
    """Its dead letter, if that is known to be this event's own."""
    dismissed: bool

    @property
    def status(self) -> ReachStatus | ChainState:
        if self.dismissed:
            return ChainState.DISMISSED
        return (
            self.chain.state if self.chain and self.chain.state is not ChainState.OPEN else self.reach.status
        )

    @property
    def missing(self) -> bool:
        """Nothing has arrived, and nothing is under way or in doubt."""
        lost = bool(self.chain and self.chain.lost and self.chain.state is ChainState.OPEN)
        return lost or self.status is ReachStatus.MISSED


class GridRow(NamedTuple):
    event: Event
    facts: EventFacts
    cells: list[GridCell]


class Shortfall(NamedTuple):
    """What one endpoint lacks. Each part goes to a preview, which checks it again before anything is sent."""

    endpoint: Endpoint
    to_redeliver: list[Chain]
    to_replay: list[Event]


@dataclass(frozen=True)
class Grid:
    payment: Payment
    rows: list[GridRow]

    @property
    def connection(self) -> Connection:
        return self.rows[0].event.connection

    @property
    def endpoints(self) -> list[Endpoint]:
        return [cell.reach.endpoint for cell in self.rows[0].cells]

    @property
    def status(self) -> ReachStatus:
        return reach.worst(cell.reach for row in self.rows for cell in row.cells)

    @property
    def shortfalls(self) -> list[Shortfall]:
        found: dict[Endpoint, Shortfall] = {each: Shortfall(each, [], []) for each in self.endpoints}
        for row in self.rows:
            for cell in filter(lambda cell: cell.missing, row.cells):
                shortfall = found[cell.reach.endpoint]
                if cell.chain and not cell.chain.lost and eligibility.accepts(shortfall.endpoint):
                    shortfall.to_redeliver.append(cell.chain)
                else:
                    shortfall.to_replay.append(row.event)
        return [each for each in found.values() if each.to_redeliver or each.to_replay]


def grids(payments: Collection[Payment]) -> list[Grid]:
    """More payments cost no more queries."""
    cells = _cells([each.event for payment in payments for each in payment.events])
    return [Grid(payment, _rows(payment, cells)) for payment in payments]


def _cells(events: list[Event]) -> dict[int, list[GridCell]]:
    reaches = reach_of(events)
    near = {delivery for found in reaches.values() for each in found for delivery in each.deliveries}
    chains = dead_letters.containing_each(near)
    matched = matches.for_chains(chains.values())
    cells = defaultdict(list)
    for event in events:
        for each in reaches[event.id]:
            candidates = [chains[delivery.id] for delivery in each.deliveries if delivery.id in chains]
            own = next((chain for chain in candidates if matched[chain.id].event_id == event.id), None)
            dismissed = {chain.state for chain in candidates} == {ChainState.DISMISSED}
            cells[event.id].append(GridCell(each, own, dismissed and each.status is ReachStatus.MISSED))
    return cells


def _rows(payment: Payment, cells: dict[int, list[GridCell]]) -> list[GridRow]:
    """An endpoint that is inactive, and was sent none of the events, gets no column."""
    columns = {
        cell.reach.endpoint
        for each in payment.events
        for cell in cells[each.event.id]
        if cell.reach.endpoint.active or cell.reach.status is not ReachStatus.NOT_SENT
    }
    return [
        GridRow(event, facts, [cell for cell in cells[event.id] if cell.reach.endpoint in columns])
        for event, facts in payment.events
    ]
