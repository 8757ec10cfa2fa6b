"""The rule that cuts an endpoint's history into outages.

It reads only what an imported history has: each delivery's creation, number of attempts and last attempt. A delivery
counts by its first attempt. So the retries that one outage leaves behind never join it to the next.
"""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dashboard.providers.retry_schedule import RetrySchedule

QUIET = timedelta(minutes=10)
"""An endpoint that has worked for this long has recovered. Trouble that comes back sooner is flapping."""
FLAPS = 4
"""This many short spells in a row are an outage, though none is by itself."""
NEVER = datetime.max.replace(tzinfo=UTC) - QUIET


class Trace(NamedTuple):
    """What a history keeps of one delivery."""

    created_at: datetime
    event_type: str
    failed_attempts: int
    finished_at: datetime
    """`NEVER` while it may be tried again."""
    delivered: bool


class Criteria(NamedTuple):
    """When the health engine calls an endpoint failing, and how its provider retries."""

    failing_events: int
    lone_attempts: int
    retries: RetrySchedule


@dataclass(frozen=True)
class Outage:
    started_at: datetime
    last_failure_at: datetime
    """The creation of the last delivery that belongs to it."""
    ended_at: datetime | None
    recovered: bool
    """It ended with a success, and not because the retries ran out."""


@dataclass
class _Spell:
    """Failures with no success between them, of any event type or of one."""

    first: datetime
    last: datetime
    until: datetime
    """When the next spell would still be a relapse, less `QUIET`."""
    ended_at: datetime
    recovered: bool = True
    lasted: bool = True
    """It is an outage by itself."""


def cut(history: Iterable[Trace], criteria: Criteria) -> list[Outage]:
    """The outages, oldest first, of a history in the order of creation. No two share a moment."""
    runs: list[list[_Spell]] = []
    reach = None
    for spell in sorted(_spells(history, criteria), key=lambda each: each.first):
        if reach is None or spell.first >= reach + QUIET:
            runs.append([])
        runs[-1].append(spell)
        reach = max(spell.until, reach or spell.until)
    outages = [_outage(run) for run in runs if len(run) >= FLAPS or any(each.lasted for each in run)]
    return [*map(_ended_before, outages, outages[1:]), *outages[-1:]]


def _spells(history: Iterable[Trace], criteria: Criteria) -> Iterator[_Spell]:
    streak: list[Trace] = []
    by_type: dict[str, list[Trace]] = {}
    """The failures that went on while other event types succeeded."""
    for at, failed, trace in _in_time_order(history):
        if failed:
            streak.append(trace)
            continue
        if streak:
            yield from _of_the_endpoint(streak, at, criteria)
            for each in streak:
                if _fails_after(each, at, criteria.retries):
                    by_type.setdefault(each.event_type, []).append(each)
            streak = []
        if trace.event_type in by_type:
            yield from _of_one_type(by_type.pop(trace.event_type), at, criteria)
    if streak:
        yield from _of_the_endpoint(streak, NEVER, criteria)
    for failures in by_type.values():
        yield from _of_one_type(failures, NEVER, criteria)


def _in_time_order(history: Iterable[Trace]) -> Iterator[tuple[datetime, bool, Trace]]:
    """Each first attempt that failed, and each success. Of two at one moment, the success comes first."""
    ahead: list[tuple[datetime, bool, Trace]] = []
    for trace in history:
        while ahead and ahead[0][0] < trace.created_at:
            yield heapq.heappop(ahead)
        if trace.failed_attempts:
            heapq.heappush(ahead, (trace.created_at, True, trace))
        if trace.delivered:
            heapq.heappush(ahead, (trace.finished_at, False, trace))
    yield from sorted(ahead)


def _of_the_endpoint(streak: list[Trace], success_at: datetime, criteria: Criteria) -> Iterator[_Spell]:
    """Nothing for a stray failure. A spell that was over by the first retry, such as a deploy, has not lasted."""
    first = streak[0]
    several = len(streak) >= criteria.failing_events
    retried = any(each.failed_attempts > 1 for each in streak)
    lone = (
        first.failed_attempts >= criteria.lone_attempts
        and success_at - first.created_at > criteria.retries.time_between(1, criteria.lone_attempts)[0]
    )
    if several or retried:
        lasted = (several and retried) or lone
        yield _Spell(first.created_at, streak[-1].created_at, success_at, success_at, lasted=lasted)


def _fails_after(trace: Trace, success_at: datetime, retries: RetrySchedule) -> bool:
    """Whether it was tried again soon after another event had succeeded, and went on failing."""
    if trace.finished_at <= success_at + (QUIET if trace.delivered else timedelta()):
        return False
    age = success_at - trace.created_at
    attempts = (retries.time_between(1, number) for number in range(2, trace.failed_attempts + 1))
    return any(age <= earliest and latest <= age + QUIET for earliest, latest in attempts)


def _of_one_type(failures: list[Trace], success_at: datetime, criteria: Criteria) -> Iterator[_Spell]:
    """A receiver often has a handler for each type. Its spell is over when nothing of it is tried any more."""
    start, last_tried = 0, failures[0].finished_at
    for after, following in enumerate([*failures[1:], None], 1):
        if following is None or following.created_at > last_tried:
            if after - start >= criteria.failing_events:
                first, last = failures[start].created_at, failures[after - 1].created_at
                yield _Spell(first, last, last, min(success_at, last_tried), success_at <= last_tried)
            start = after
        if following:
            last_tried = max(last_tried, following.finished_at)


def _outage(run: list[_Spell]) -> Outage:
    final = max(run, key=lambda each: (each.ended_at, each.recovered))
    over = final.ended_at != NEVER
    last_failure_at = max(each.last for each in run)
    return Outage(run[0].first, last_failure_at, final.ended_at if over else None, over and final.recovered)


def _ended_before(outage: Outage, following: Outage) -> Outage:
    """An event type that was never seen to work again does not keep its outage going through the next."""
    if outage.ended_at and outage.ended_at <= following.started_at:
        return outage
    return replace(outage, ended_at=following.started_at, recovered=False)
