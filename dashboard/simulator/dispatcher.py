"""Runs actions when the simulated clock reaches them, in the background or on demand."""

import heapq
import itertools
import threading
import traceback
from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from dashboard.simulator.clock import SimClock

Action = Callable[[], None]


class ScheduledAction(NamedTuple):
    due: datetime
    order: int
    lane: str
    action: Action


class Dispatcher:
    """In the background each lane has a thread of its own, so a slow receiver delays only itself."""

    def __init__(self, clock: SimClock, auto: bool) -> None:
        self._clock = clock
        self._auto = auto
        self._stopped = False
        self._queue: list[ScheduledAction] = []
        self._order = itertools.count()
        self._lanes: dict[str, deque[Action]] = {}
        self._changed = threading.Condition()
        clock.on_advance(self._wake)

    @property
    def auto(self) -> bool:
        return self._auto

    @auto.setter
    def auto(self, value: bool) -> None:
        self._auto = value
        self._wake()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="simulator-dispatcher", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._wake()

    def at(self, due: datetime, lane: str, action: Action) -> None:
        """A scheduled action cannot be withdrawn, so an action checks for itself that it is still wanted."""
        with self._changed:
            heapq.heappush(self._queue, ScheduledAction(due, next(self._order), lane, action))
            if self._auto:
                self._changed.notify_all()

    def settle(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self._lanes)
                scheduled = self._pop_due()
            if scheduled is None:
                return
            scheduled.action()

    def advance(self, seconds: float) -> None:
        left = timedelta(seconds=seconds)
        self.settle()
        while left > timedelta(0):
            gap = self._gap()
            step = left if gap is None else min(gap, left)
            self._clock.advance(step.total_seconds())
            left -= step
            self.settle()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _gap(self) -> timedelta | None:
        with self._changed:
            return max(self._queue[0].due - self._clock.now(), timedelta(0)) if self._queue else None

    def _pop_due(self) -> ScheduledAction | None:
        return heapq.heappop(self._queue) if self._gap() == timedelta(0) else None

    def _watch(self) -> None:
        with self._changed:
            while not self._stopped:
                while self._auto and (scheduled := self._pop_due()):
                    self._hand_to_lane(scheduled)
                self._changed.wait(self._real_seconds_to_next())

    def _real_seconds_to_next(self) -> float | None:
        gap = self._gap()
        if gap is None or not self._auto or not self._clock.speed:
            return None
        return gap.total_seconds() / self._clock.speed

    def _hand_to_lane(self, scheduled: ScheduledAction) -> None:
        lane = scheduled.lane
        if lane not in self._lanes:
            self._lanes[lane] = deque()
            threading.Thread(target=self._drain, args=(lane,), name="simulator-lane", daemon=True).start()
        self._lanes[lane].append(scheduled.action)

    def _drain(self, lane: str) -> None:
        while action := self._next_in(lane):
            try:
                action()
            except Exception:
                # A lane that died would leave settle() waiting for ever.
                traceback.print_exc()

    def _next_in(self, lane: str) -> Action | None:
        with self._changed:
            if self._lanes[lane] and not self._stopped:
                return self._lanes[lane].popleft()
            del self._lanes[lane]
            self._changed.notify_all()
            return None
