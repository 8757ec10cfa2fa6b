"""How far the mirror can be trusted. It is worked out when read, so a dead worker cannot leave it green."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from dashboard.core import clock
from dashboard.core.text import plural
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import queries, schedule
from dashboard.mirror.sync.models import PassKind, SyncTask
from dashboard.providers.protocol import Capability

GRACE = timedelta(seconds=20)
LONGEST_PASS = timedelta(hours=1)
"""A full pass is given this long. Meanwhile the quick passes show whether the worker lives."""
STOPPED = "No pass has finished on time. Is the worker running?"
CLOCK_WENT_BACK = (
    "The clock has gone back since the last pass, so its time cannot be trusted. Is the worker running?"
)


class SyncState(StrEnum):
    FRESH = "fresh"
    IMPORTING = "importing"
    INCOMPLETE = "incomplete"
    DOWN = "down"
    OFF = "off"


@dataclass(frozen=True)
class Freshness:
    connection: Connection
    state: SyncState
    problem: str | None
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

    @property
    def missing(self) -> int:
        return sum(self.missing_by_endpoint.values())

    @property
    def fresh(self) -> bool:
        return self.state is SyncState.FRESH


def of(connection: Connection) -> Freshness:
    tasks = queries.tasks(connection)
    complete_at = _oldest([task.completed_at for task in tasks if task.kind is not PassKind.QUICK])
    with_history = endpoints.list_endpoints(connection) if connection.can(Capability.HISTORY) else []
    if not all(each.counted_until for each in with_history):
        complete_at = None
    errors = (_error(task) for task in tasks if task.error)
    late = any(is_late(task, tasks) for task in tasks)
    why_late = CLOCK_WENT_BACK if any(clock.is_ahead(task.completed_at) for task in tasks) else STOPPED
    problem = connection.refusal or next(errors, why_late if late else None)
    missing = {task.endpoint: task.missing for task in tasks if task.endpoint and task.missing}
    if connection.archived:
        state, problem = SyncState.OFF, None
    elif problem:
        state = SyncState.DOWN
    elif missing:
        state = SyncState.INCOMPLETE
    else:
        state = SyncState.FRESH if complete_at else SyncState.IMPORTING
    return Freshness(
        connection,
        state,
        problem,
        checked_at=_oldest([_checked_at(task, tasks) for task in tasks]),
        complete_at=complete_at,
        unreadable=_unreadable(tasks),
        busy=not connection.refusal and any(map(_is_busy, tasks)),
        missing_by_endpoint=missing,
        delayed=sum(task.delayed for task in tasks),
    )


def is_late(task: SyncTask, tasks: list[SyncTask]) -> bool:
    """It is two of its usual turns behind, however far it was stretched. A full pass does a quick one's work too."""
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
        return [f"{connection.name} is archived. This is its history, and not its present state."]
    shown = [connection] if connection else connections.live()
    if not shown:
        return [
            "Every connection is archived." if connections.everything() else "There is no connection yet."
        ]
    found = []
    for each in map(of, shown):
        if each.state not in (SyncState.FRESH, SyncState.INCOMPLETE):
            found.append(f"The data of {each.connection.name} is not current.")
        if each.missing:
            lacks = plural(each.missing, "known delivery")
            found.append(
                f"The provider’s list for {each.connection.name} lacks {lacks}, and may hide others."
            )
        if each.unreadable:
            found.append(f"{plural(each.unreadable, 'row')} of {each.connection.name} could not be read.")
    return found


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
    known = [time for time in map(clock.trusted, times) if time]
    return min(known) if known and len(known) == len(times) else None


def _error(task: SyncTask) -> str:
    return f"{task.endpoint.label}: {task.error}" if task.endpoint else str(task.error)
