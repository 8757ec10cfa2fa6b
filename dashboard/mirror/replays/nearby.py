"""Pairs events with the deliveries that could be theirs, without listing the pairs: a burst has millions."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

import sqlalchemy as sa

from dashboard.core.database import batches
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events.matching import WINDOW
from dashboard.providers.profile import Capability

Label = TypeVar("Label", bound=Hashable)
Condition = sa.ColumnElement[bool]

SPANS_A_QUERY = 100


class EventRef(NamedTuple):
    """What is known of an event, from its captured copy or from a delivery of it."""

    key: str
    """The event's `origin_id`. It is empty for a delivery that does not say which event it carried."""
    event_type: str
    at: datetime


def pairs_by_id(connection: Connection) -> bool:
    """A provider with no history has only lost events for dead letters, and each of those names its event."""
    return not connection.can(Capability.HISTORY)


class Nearby(Generic[Label]):
    """Labelled events, to be found by a delivery, or labelled deliveries, to be found by an event."""

    def __init__(self, connection: Connection, entries: Iterable[tuple[EventRef, Label]]) -> None:
        self._by_id = pairs_by_id(connection)
        self._times: defaultdict[str, defaultdict[Label, list[datetime]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for ref, label in sorted(entries, key=lambda entry: entry[0].at):
            self._times[self._shelf(ref)][label].append(ref.at)

    def labels(self, ref: EventRef) -> set[Label]:
        """Those of the entries that could be the same event."""
        return {
            label
            for label, times in self._times.get(self._shelf(ref), {}).items()
            if self._by_id or _any_between(times, ref.at - WINDOW, ref.at + WINDOW)
        }

    def _shelf(self, ref: EventRef) -> str:
        return ref.key if self._by_id else ref.event_type


def conditions(
    connection: Connection,
    refs: Iterable[EventRef],
    with_keys: Callable[[list[str]], Condition],
    in_span: Callable[[str, datetime, datetime], Condition],
) -> Iterator[Condition]:
    """One for each query that it takes to find all the rows that could be the same event as any of these."""
    if pairs_by_id(connection):
        return map(with_keys, batches({ref.key for ref in refs}))
    spans = batches(_spans(refs, WINDOW), SPANS_A_QUERY)
    return (sa.or_(*(in_span(*span) for span in batch)) for batch in spans)


def _spans(refs: Iterable[EventRef], margin: timedelta) -> list[tuple[str, datetime, datetime]]:
    spans: list[tuple[str, datetime, datetime]] = []
    for event_type, at in sorted((ref.event_type, ref.at) for ref in refs):
        joins_last = spans and spans[-1][0] == event_type and at - margin <= spans[-1][2]
        spans.append((event_type, spans.pop()[1] if joins_last else at - margin, at + margin))
    return spans


def _any_between(times: list[datetime], start: datetime, end: datetime) -> bool:
    first = bisect_left(times, start)
    return first < len(times) and times[first] <= end
