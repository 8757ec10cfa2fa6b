"""How far the mirror can be trusted. It is worked out when read, so a dead worker cannot leave it green."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from dashboard.connections import queries as connections
from dashboard.connections.models import Connection
from dashboard.core import clock
from dashboard.core.text import plural
from dashboard.endpoints import queries as endpoints
from dashboard.providers.protocol import Capability
from dashboard.sync import queries, schedule
from dashboard.sync.models import PassKind, Track

GRACE = timedelta(seconds=20)
LONGEST_FIRST_PASS = timedelta(minutes=30)
STOPPED = "No pass has finished on time. Is the worker running?"


class SyncState(StrEnum):
    FRESH = "fresh"
    IMPORTING = "importing"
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

    @property
    def fresh(self) -> bool:
        return self.state is SyncState.FRESH


def of(connection: Connection) -> Freshness:
    tracks = queries.tracks(connection)
    complete_at = _oldest([track.completed_at for track in tracks if track.kind is not PassKind.QUICK])
    with_history = endpoints.of(connection) if connection.can(Capability.HISTORY) else []
    if not all(each.counted_until for each in with_history):
        complete_at = None
    errors = (_error(track) for track in tracks if track.error)
    late = any(is_late(track, tracks) for track in tracks)
    problem = connection.refusal or next(errors, STOPPED if late else None)
    if connection.archived:
        state, problem = SyncState.OFF, None
    elif problem:
        state = SyncState.DOWN
    else:
        state = SyncState.FRESH if complete_at else SyncState.IMPORTING
    return Freshness(
        connection,
        state,
        problem,
        checked_at=_oldest([_checked_at(track, tracks) for track in tracks]),
        complete_at=complete_at,
        unreadable=_unreadable(tracks),
        busy=not connection.refusal and any(map(_is_busy, tracks)),
    )


def is_late(track: Track, tracks: list[Track]) -> bool:
    """It is two of its usual turns behind, however far it was stretched. A full pass does a quick one's work too."""
    usual = timedelta(seconds=schedule.usual_interval(track.kind))
    interval = max(timedelta(seconds=track.interval), usual)
    last = _checked_at(track, tracks) if track.kind is PassKind.QUICK else track.completed_at
    if last is None and track.running_since and track.kind is PassKind.FULL:
        return clock.now() > track.running_since + LONGEST_FIRST_PASS
    time_to_run = interval if track.running_since else timedelta()
    return clock.now() > (last or track.created_at) + interval + time_to_run + 2 * usual + GRACE


def warnings(connection: Connection | None) -> list[str]:
    """Why a list of this connection, or of all, may lack rows. An empty list must not pass for "all is well"."""
    found = [] if connections.everything() else ["There is no connection yet."]
    for each in map(of, [connection] if connection else connections.live()):
        if not each.fresh:
            found.append(f"The data of {each.connection.name} is not current.")
        if each.unreadable:
            found.append(f"{plural(each.unreadable, 'row')} of {each.connection.name} could not be read.")
    return found


def _is_busy(track: Track) -> bool:
    return track.requested or (track.running_since is not None and track.kind is PassKind.FULL)


def _unreadable(tracks: list[Track]) -> int:
    """A quick pass and a full one meet the same rows."""
    most: dict[int | None, int] = {}
    for track in tracks:
        most[track.endpoint_id] = max(track.unreadable, most.get(track.endpoint_id, 0))
    return sum(most.values())


def _checked_at(track: Track, tracks: list[Track]) -> datetime | None:
    times = [
        each.completed_at for each in tracks if each.endpoint_id == track.endpoint_id and each.completed_at
    ]
    return max(times, default=None)


def _oldest(times: list[datetime | None]) -> datetime | None:
    known = [time for time in times if time]
    return min(known) if known and len(known) == len(times) else None


def _error(track: Track) -> str:
    return f"{track.endpoint.label}: {track.error}" if track.endpoint else str(track.error)
