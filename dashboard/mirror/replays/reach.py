"""Whether each endpoint got an event, replays included. One event of a group may have been replayed alone."""

from collections.abc import Collection
from dataclasses import replace

from dashboard.mirror.deliveries.models import ReplayState
from dashboard.mirror.events import reach
from dashboard.mirror.events.models import Event
from dashboard.mirror.events.reach import Reach, ReachReason, ReachStatus
from dashboard.mirror.replays import queries

_REASONS = {
    ReplayState.ARRIVED: ReachReason.REPLAYED,
    ReplayState.UNDER_WAY: ReachReason.REPLAYING,
    ReplayState.UNCONFIRMED: ReachReason.REPLAY_UNCONFIRMED,
}


def reach_of(events: Collection[Event]) -> dict[int, list[Reach]]:
    """By the event's key, one for each of the app's endpoints. More events cost no more queries."""
    found = reach.of_events(events)
    endpoints = {each.endpoint for reaches in found.values() for each in reaches}
    states = {each: queries.states(each, {event.origin_id for event in events}) for each in endpoints}
    return {
        event.id: [_after(each, states[each.endpoint].get(event.origin_id)) for each in found[event.id]]
        for event in events
    }


def _after(before: Reach, replay: ReplayState | None) -> Reach:
    return (
        replace(before, reason=_REASONS[replay])
        if replay and before.status is not ReachStatus.GOT_IT
        else before
    )
