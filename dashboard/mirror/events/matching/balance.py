"""Checks that there are as many deliveries as events around a moment. Times are in microseconds.

No event's deliveries lie on both sides of a quiet gap, so the counts of a run between two gaps must agree.
A long run is counted between its widest pauses instead. An event may straddle one of those, which shifts the
count at that pause alone, while a row with no partner shifts it at every later one.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

REACH = 30_000_000
"""How far to each side the count looks."""
PAUSE_EVERY = 5_000_000
SHORTEST_PAUSE = 10_000
"""So many events straddle a shorter one that its count would mean nothing."""


class Count(NamedTuple):
    start: int
    end: int
    surplus: int
    """Of events over deliveries, at the least. It is negative where events are lacking."""
    exact: bool
    """The stretch is a whole run."""


class _Run(NamedTuple):
    start: int
    end: int
    level_before: int
    level_after: int


class Balance:
    """A level is the number of events so far, less the number of deliveries."""

    def __init__(self, deliveries: Iterable[int], events: Iterable[int], quiet_gap: int) -> None:
        rows = sorted([(at, -1) for at in deliveries] + [(at, 1) for at in events])
        times = [at for at, _ in rows]
        levels = [0, *accumulate(step for _, step in rows)]
        cuts, widest = [0], dict[int, tuple[int, int]]()
        for index, (before, after) in enumerate(pairwise(times), start=1):
            gap, cell = after - before, before // PAUSE_EVERY
            if gap > quiet_gap:
                cuts.append(index)
            elif gap >= SHORTEST_PAUSE:
                widest[cell] = max((gap, index), widest.get(cell, (0, 0)))
        bounds = pairwise([*cuts, len(times)] if times else [])
        self._runs = [_Run(times[a], times[b - 1], levels[a], levels[b]) for a, b in bounds]
        self._starts = [run.start for run in self._runs]
        self._pauses = [times[index - 1] for _, index in widest.values()]
        self._levels = [levels[index] for _, index in widest.values()]

    def around(self, at: int) -> Count:
        """`at` is the time of one of the rows."""
        run = self._runs[bisect_right(self._starts, at) - 1]
        start, end = max(run.start, at - REACH), min(run.end, at + REACH)
        if (start, end) == (run.start, run.end):
            return Count(start, end, run.level_after - run.level_before, exact=True)
        middle = bisect_left(self._pauses, at)
        before = self._levels[bisect_left(self._pauses, start) : middle]
        after = self._levels[middle : bisect_right(self._pauses, end)]
        before += [run.level_before] if start == run.start else []
        after += [run.level_after] if end == run.end else []
        if not (before and after):
            return Count(start, end, 0, exact=False)
        least, most = min(after) - max(before), max(after) - min(before)
        return Count(start, end, max(least, 0) + min(most, 0), exact=False)
