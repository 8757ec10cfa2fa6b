"""Judges a queued event just before it is sent.

That reads every delivery near the event, so in a large burst it would read the whole burst for each send. There the
next events are judged together, and their verdicts stand for a moment, or until a delivery is added or moves on.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from dashboard.core.database import BATCH, db
from dashboard.core.messages import Message
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.models import ReplayState
from dashboard.mirror.events.matching import WINDOW
from dashboard.mirror.replays import coverage, nearby, owners
from dashboard.mirror.replays import queries as replays
from dashboard.operations.recovery.models import Item, Job, Stage
from dashboard.operations.recovery.replayer import intents

LARGE_BURST = 200
REUSE = 20
"""Verdicts stand for this many times as long as they took, so judging is a fixed share of a job of any size."""


@dataclass
class LastCheck:
    job: Job
    _passed: set[int] = field(default_factory=set)
    """The keys of the items that were judged ahead, and may be sent."""
    _deliveries: Counter[tallies.Cell] = field(default_factory=Counter)
    _good_until: float = 0

    def objection(self, item: Item) -> Message | None:
        """The caller holds the endpoints' locks."""
        if self._still_passes(item):
            self._passed.remove(item.id)  # If it goes back into the queue, it is judged again.
            return None
        started_at = time.monotonic()
        ahead = self._rest_of_burst(item)
        reasons = intents.objections(self.job, [item, *ahead], queued=True)
        self._cover_late_rows([each for each, reason in reasons.items() if not reason])
        self._passed = {each.id for each in ahead if not reasons[each]}
        if self._passed:
            now = time.monotonic()
            self._deliveries, self._good_until = self._count(item), now + REUSE * (now - started_at)
        return reasons[item]

    def _still_passes(self, item: Item) -> bool:
        if not (item.id in self._passed and item.event_id and time.monotonic() < self._good_until):
            return False
        states = {
            state for each in set(self.job.route) for state in replays.states(each, [item.event_key]).values()
        }
        return states == {ReplayState.UNDER_WAY} and self._count(item) == self._deliveries

    def _count(self, item: Item) -> Counter[tallies.Cell]:
        totals = tallies.totals(set(self.job.route))
        return Counter({cell: count for cell, count in totals.items() if cell.event_type == item.event_type})

    def _rest_of_burst(self, item: Item) -> Sequence[Item]:
        """Nothing, unless it is a large one."""
        if nearby.pairs_by_id(self.job.connection):
            return []
        its = sa.select(Item).filter_by(job_id=self.job.id, event_type=item.event_type)
        its = its.where(Item.occurred_at.between(item.occurred_at - WINDOW, item.occurred_at + WINDOW))
        burst = its.where(Item.stage.in_([Stage.QUEUED, Stage.CLOSED])).with_only_columns(Item.id)
        if not db.session.scalar(burst.offset(LARGE_BURST).limit(1)):
            return []
        rest = its.where(Item.stage == Stage.QUEUED, Item.id != item.id)
        return db.session.scalars(rest.order_by(Item.occurred_at, Item.id).limit(BATCH)).all()

    def _cover_late_rows(self, items: Sequence[Item]) -> None:
        """A dead letter that has turned up since the intent was reserved just now."""
        events = list(map(intents.ref_of, items))
        for endpoint in [] if nearby.pairs_by_id(self.job.connection) else set(self.job.route):
            if owners.untouched(endpoint, events):
                coverage.refresh(endpoint, events)
