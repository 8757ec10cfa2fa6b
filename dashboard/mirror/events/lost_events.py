"""Lists and counts the dead letters of one suspension."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import undefer

from dashboard.core.database import db
from dashboard.core.paging import PAGE_SIZE, Page, oldest_first
from dashboard.mirror.deliveries.causes import Certainty
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, ChainState, Delivery
from dashboard.mirror.endpoints.models import Suspension
from dashboard.mirror.events.missed import ITS_EVENT
from dashboard.mirror.events.models import Event


class LostCounts(NamedTuple):
    states: Counter[ChainState]
    certainties: Counter[Certainty]

    @property
    def total(self) -> int:
        return self.states.total()

    @property
    def unresolved(self) -> int:
        return sum(self.states[state] for state in UNRESOLVED)


def page(suspension: Suspension, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Chain]:
    # Naming every state and cause lets the index by suspension be read in time order.
    cells = [Chain.state.in_(list(ChainState)), Chain.cause.in_(list(Certainty))]
    return oldest_first(
        Chain, Chain.occurred_at, [Chain.suspension_id == suspension.id, *cells], cursor, limit
    )


def count(suspension: Suspension) -> LostCounts:
    cell = (Chain.state, Chain.cause)
    query = sa.select(*cell, sa.func.count()).where(Chain.suspension_id == suspension.id).group_by(*cell)
    counts = LostCounts(Counter(), Counter())
    for state, cause, size in db.session.execute(query):
        counts.states[state] += size
        counts.certainties[Certainty(cause)] += size
    return counts


def copies(chains: Sequence[Chain]) -> dict[Chain, Event]:
    """Capture's copy of each, with its body, where that is still kept."""
    rows = sa.select(Delivery.id, Event).join(Event, ITS_EVENT).options(undefer(Event.body))
    found = dict(db.session.execute(rows.where(Delivery.id.in_([each.latest_id for each in chains]))).all())
    return {chain: found[chain.latest_id] for chain in chains if chain.latest_id in found}
