"""How far the mirror can be trusted. It is worked out when read, so a dead worker cannot leave it green."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from dashboard.core import clock
from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import Message
from dashboard.core.remembering import remembered
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import messages, queries, schedule
from dashboard.mirror.sync.models import PassKind, SyncTask
from dashboard.providers.profile import Capability

GRACE = timedelta(seconds=20)
LONGEST_PASS = timedelta(hours=1)
"""A full pass is given this long. Meanwhile the quick passes show whether the worker lives."""


class SyncState(StrEnum):
    FRESH = "fresh"
    IMPORTING = "importing"
    CHECKING = "checking"
    """The mirror may lack something, and waits for a full pass."""
    EMPTY = "empty"
    """The passes are on time, but a list that once had rows has none."""
    INCOMPLETE = "incomplete"
    DOWN = "down"
    OFF = "off"


@dataclass(frozen=True)
class Freshness:
    connection: Connection
    state: SyncState
    problem: Message | None
    checked_at: datetime | None
    """Every endpoint has been checked for failures since this time."""
    complete_at: datetime | None
    """Everything has been read in full since this time."""
    unreadable: int
    busy: bool
    """A sync that someone asked for has yet to begin, or a full pass is running."""
    missing_by_endpoint: dict[Endpoint, int]
    """The known rows that lists lack, other than by steady ageing."""
    delayed: int
    """The new rows that lists lack so far. That is no cause for alarm, but it is no all-clear either."""
    empty_lists: list[Endpoint]
    """The active endpoints that have a history and list none of it, though no row counts as missing."""

    @property
    def missing(self) -> int:
        return sum(self.missing_by_endpoint.values())

    @property
    def fresh(self) -> bool:
        """The mirror has all that the provider lists. That is no all-clear while a list is empty."""
        return self.state in (SyncState.FRESH, SyncState.EMPTY)


@remembered
def freshness_of(connection: Connection) -> Freshness:
    tasks = queries.tasks(connection)
    siblings = defaultdict(list)
    for task in tasks:
        siblings[task.endpoint_id].append(task)
    complete_at = _oldest([task.completed_at for task in tasks if task.kind is not PassKind.QUICK])
    with_history = endpoints.list_endpoints(connection) if connection.can(Capability.HISTORY) else []
    if not all(each.counted_until for each in with_history):
        complete_at = None
    errors = (_located(task, task.error) for task in tasks if task.error)
    late = any(is_late(task, siblings[task.endpoint_id]) for task in tasks)
    problem = connection.refusal or next(errors, _why_late(tasks) if late else None)
    missing = {task.endpoint: task.missing for task in tasks if task.missing and task.endpoint}
    empty = [task.endpoint for task in tasks if task.empty and not task.missing and task.endpoint]
    empty_lists = [each for each in empty if each.active]
    if connection.archived:
        state, problem = SyncState.OFF, None
    elif problem:
        state = SyncState.DOWN
    elif missing:
        state = SyncState.INCOMPLETE
    elif not complete_at:
        state = SyncState.IMPORTING
    elif any(task.doubted_at for task in tasks):
        state = SyncState.CHECKING
    else:
        state = SyncState.EMPTY if empty_lists else SyncState.FRESH
    return Freshness(
        connection,
        state,
        problem,
        checked_at=_oldest([_checked_at(group[0], group) for group in siblings.values()]),
        complete_at=complete_at,
        unreadable=_unreadable(tasks),
        busy=not connection.refusal and any(map(_is_busy, tasks)),
        missing_by_endpoint=missing,
        delayed=sum(task.delayed for task in tasks),
        empty_lists=empty_lists,
    )


def is_late(task: SyncTask, tasks: list[SyncTask]) -> bool:
    """Whether a task is two of its usual turns behind, however far it was stretched.

    A full pass does a quick one's work too.
    """
    usual = timedelta(seconds=schedule.usual_interval(task.kind))
    interval = max(timedelta(seconds=task.interval), usual)
    last = _checked_at(task, tasks) if task.kind is PassKind.QUICK else task.completed_at
    since, running_since = last or task.created_at, clock.trusted(task.running_since)
    if clock.is_ahead(since):
        return True
    deadline = since + interval + 2 * usual + GRACE
    if running_since and task.kind is PassKind.FULL and (last is None or running_since <= deadline):
        return clock.now() > running_since + max(LONGEST_PASS, interval)
    return clock.now() > deadline + (
        interval if running_since and task.kind is not PassKind.FULL else timedelta()
    )


def warnings(connection: Connection | None) -> list[str]:
    """Why a list of this connection, or of all, may lack rows. An empty list must not pass for "all is well"."""
    if connection and connection.archived:
        return [
            _("%(name)s is archived. This is its history, and not its present state.", name=connection.name)
        ]
    if shown := [connection] if connection else connections.live():
        return [warning for each in shown for warning in _warnings(freshness_of(each))]
    return [
        _("Every connection is archived.") if connections.everything() else _("There is no connection yet.")
    ]


def _warnings(freshness: Freshness) -> Iterator[str]:
    name = freshness.connection.name
    if not freshness.fresh and freshness.state is not SyncState.INCOMPLETE:
        yield _("The data of %(name)s is out of date.", name=name)
    if freshness.missing:
        yield ngettext(
            "The provider’s list for %(name)s lacks %(num)s known delivery, and may hide others.",
            "The provider’s list for %(name)s lacks %(num)s known deliveries, and may hide others.",
            freshness.missing,
            name=name,
        )
    for endpoint in freshness.empty_lists:
        yield _(
            "The provider’s list for %(endpoint)s on %(name)s is empty, and may hide failures.",
            endpoint=endpoint.label,
            name=name,
        )
    if freshness.unreadable:
        yield ngettext(
            "%(num)s row of %(name)s could not be read.",
            "%(num)s rows of %(name)s could not be read.",
            freshness.unreadable,
            name=name,
        )


def _why_late(tasks: list[SyncTask]) -> Message:
    went_back = any(clock.is_ahead(task.completed_at) for task in tasks)
    return messages.clock_went_back() if went_back else messages.stopped()


def _is_busy(task: SyncTask) -> bool:
    return task.requested or (task.running_since is not None and task.kind is PassKind.FULL)


def _unreadable(tasks: list[SyncTask]) -> int:
    """A quick pass and a full one meet the same rows."""
    most: dict[int | None, int] = {}
    for task in tasks:
        most[task.endpoint_id] = max(task.unreadable, most.get(task.endpoint_id, 0))
    return sum(most.values())


def _checked_at(task: SyncTask, tasks: list[SyncTask]) -> datetime | None:
    times = [
        each.completed_at for each in tasks if each.endpoint_id == task.endpoint_id and each.completed_at
    ]
    return max(times, default=None)


def _oldest(times: list[datetime | None]) -> datetime | None:
    known = [time for time in times if time]
    return min(known) if known and len(known) == len(times) and clock.trusted(max(known)) else None


def _located(task: SyncTask, error: Message) -> Message:
    return messages.at_endpoint(task.endpoint.label, error) if task.endpoint else error
