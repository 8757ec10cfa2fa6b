"""Spaces out a connection's requests, across every thread and process.

It paces real traffic, so it goes by the wall clock and not by the one that tests set.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import sqlalchemy as sa

from dashboard import settings
from dashboard.core.clock import SKEW
from dashboard.core.database import db, table
from dashboard.core.leases import Lease
from dashboard.core.transactions import stop_reading, transaction
from dashboard.mirror.connections import messages
from dashboard.mirror.connections.counting import CallCounter
from dashboard.mirror.connections.models import Budget
from dashboard.providers.errors import RateLimited

LONGEST_WAIT = 10.0
LONGEST_QUEUE = 256
"""No more callers than this wait for their slots at once."""
PATIENT_SLOTS = 2
"""How many slots any other caller lets go by before it queues with the jobs."""
LONGEST_PATIENCE = (PATIENT_SLOTS + 1) / PATIENT_SLOTS
"""In slots, for each of those. It keeps sync's share when several jobs have queued far ahead."""
LONGEST_LAG = 10.0
"""A request that has waited this many seconds behind other passes queues with the jobs, so that sync catches up."""

_turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
"""By connection. A process's passes wait here, and not in the budget, where a job would be behind them all."""

_budgets = table(Budget)
_now = sa.bindparam("now", type_=sa.Double)
_mine = _budgets.c.connection_id == sa.bindparam("connection")
_RESET = (
    _budgets.update()
    .where(_mine, _budgets.c.next_slot > sa.bindparam("horizon", type_=sa.Double))
    .values(next_slot=0, paused_until=0)
)
"""A slot that is further off than any queue came from a fast clock, and so did any pause."""
_TAKE_SLOT = (
    _budgets.update()
    .where(_mine, _budgets.c.paused_until <= _now)
    .values(
        next_slot=sa.case((_budgets.c.next_slot > _now, _budgets.c.next_slot), else_=_now)
        + sa.bindparam("gap", type_=sa.Double)
    )
    .returning(_budgets.c.next_slot)
)
_PAUSED_UNTIL = sa.select(_budgets.c.paused_until).where(_mine)
_NEXT_SLOT = sa.select(_budgets.c.next_slot).where(_mine)


class SharedBudget:
    """Each caller takes one slot at a time. A job goes first, but leaves sync at least one slot in three."""

    def __init__(self, connection_id: int, lease: Lease | None, *, for_job: bool = False) -> None:
        self.connection_id = connection_id
        self.lease = lease
        self.for_job = for_job
        self.calls = CallCounter(connection_id)

    def wait(self) -> None:
        """Returns when one request may be sent. It refuses to run inside a transaction, so no request ever does."""
        while (delay := self._take_slot()) is None or (delay > 0 and self._paused_after(delay)):
            self._sit_out_pause()
        if self.lease:
            self.lease.keep()

    @transaction()
    def pause(self, seconds: float) -> None:
        until = time.time() + seconds
        db.session.execute(
            _budgets.update().where(_mine, _budgets.c.paused_until < until).values(paused_until=until),
            {"connection": self.connection_id},
        )

    def _take_slot(self) -> float | None:
        """The seconds until our slot, or None during a pause."""
        gap = 1 / settings.current().requests_per_second
        with nullcontext() if self.for_job else self._giving_way(gap), transaction():
            after = self._reserve(gap)
            self.calls.save()
        return None if after is None else after - gap - time.time()

    @contextmanager
    def _giving_way(self, gap: float) -> Iterator[None]:
        """Waits until a slot is about to go unused, unless sync has fallen behind."""
        stop_reading()
        turn = _turns[self.connection_id]
        if not turn.acquire(timeout=LONGEST_LAG):
            yield
            return
        try:
            for _ in range(PATIENT_SLOTS):
                if (early := self._seconds_until(_NEXT_SLOT) - gap / 4) <= 0:
                    break
                time.sleep(min(early, LONGEST_PATIENCE * gap))
            yield
        finally:
            turn.release()

    def _reserve(self, gap: float) -> float | None:
        """When the slot after ours begins."""
        mine = {"connection": self.connection_id}
        after: float | None = db.session.scalar(_TAKE_SLOT, {**mine, "now": time.time(), "gap": gap})
        horizon = time.time() + SKEW.total_seconds() + LONGEST_QUEUE * gap
        held_up = after is None or after > horizon
        if held_up and db.session.connection().execute(_RESET, {**mine, "horizon": horizon}).rowcount:
            return self._reserve(gap)
        return after

    def _paused_after(self, delay: float) -> bool:
        time.sleep(delay)
        return self._seconds_until(_PAUSED_UNTIL) > 0

    def _sit_out_pause(self) -> None:
        left = self._seconds_until(_PAUSED_UNTIL)
        if left > LONGEST_WAIT:
            raise RateLimited(messages.paused(round(left)), seconds=left)
        time.sleep(max(left, 0))

    def _seconds_until(self, moment: sa.Executable) -> float:
        until = db.session.execute(moment, {"connection": self.connection_id}).scalar_one()
        stop_reading()
        return float(until - time.time())
