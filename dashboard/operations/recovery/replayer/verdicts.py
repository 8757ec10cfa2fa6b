"""Decides whether an event may be replayed. The preview, the ledger's intent and the call itself each ask afresh."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from dashboard.core.database import batches
from dashboard.core.messages import Message
from dashboard.mirror.deliveries import chains
from dashboard.mirror.deliveries.models import ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import WINDOW, outcomes
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching.outcomes import EventOutcome
from dashboard.mirror.events.matching.values import ArrivalStatus, Doubt, OriginalOutcome
from dashboard.mirror.events.messages import gone as payload_gone
from dashboard.mirror.events.queries import gone_among
from dashboard.mirror.replays import nearby, owners
from dashboard.mirror.replays import queries as replays
from dashboard.mirror.replays.nearby import EventRef
from dashboard.operations.recovery.replayer import messages

_STILL_COMING = {
    each for each in OriginalOutcome if each.arrival in (ArrivalStatus.UNDER_WAY, ArrivalStatus.UNCERTAIN)
}
_DELIVERED = {each for each in OriginalOutcome if each.arrival is ArrivalStatus.ARRIVED}


class Verdict(NamedTuple):
    refusal: Message | None = None
    doubt: Message | None = None
    """Why the receiver may already have it, if nothing forbids sending it."""
    timed_out: bool = False

    def objection(self, accepted: Message | None) -> Message | None:
        """A person accepts the doubt that they were shown, and not another that has come up since."""
        return self.refusal or (self.doubt if self.doubt != accepted else None)


def judge(
    source: Endpoint, target: Endpoint, events: Mapping[int, EventRef], *, queued: bool = False
) -> dict[int, Verdict]:
    """By the event's key. With `queued`, the replay that is under way is the caller's own."""
    keys = [event.key for event in events.values()]
    replayed = [replays.states(each, keys) for each in {source, target}]
    at_source = outcomes.of_events(source, list(events))
    by_id = nearby.pairs_by_id(source.connection)
    at_target = {} if by_id or target == source else outcomes.of_events(target, _since(target, events))
    timed_out = _time_outs(
        source, {key: each for key, each in events.items() if at_source[key].timed_out}, queued
    )
    verdicts, gone = {}, gone_among(events)
    for key, event in events.items():
        states = {each[event.key] for each in replayed if event.key in each}
        found = [
            _subscription(target, event),
            _own_id(at_source[key]) if by_id else _at_source(source, event, at_source[key]),
            _at_target(target, event, at_target[key]) if key in at_target else Verdict(),
            _earlier_replays(states - {ReplayState.UNDER_WAY} if queued else states),
            timed_out.get(key, Verdict()),
            Verdict(payload_gone(gone[key]) if key in gone else None),
        ]
        verdicts[key] = Verdict(
            refusal=next((each.refusal for each in reversed(found) if each.refusal), None),
            doubt=next((each.doubt for each in found if each.doubt), None),
            timed_out=key in timed_out,
        )
    return verdicts


def own_ids(source: Endpoint, events: Mapping[int, EventRef]) -> dict[int, list[str]]:
    """For each event that is one dead letter's alone: the ids of its deliveries that timed out, or else the first's."""
    if not events or nearby.pairs_by_id(source.connection):
        return {}
    near = {each.id: each.provider_id for each in owners.near(source, events.values())}
    roots = {
        match.event_id: near[key]
        for batch in batches(near)
        for key, match in matches.for_deliveries(batch).items()
        if match.event_id and match.event_id in events
    }
    members = chains.members_of(source.connection_id, roots.values())
    return {
        event_id: [each.provider_id for each in members.get(root, []) if each.timed_out] or [root]
        for event_id, root in roots.items()
    }


def _time_outs(source: Endpoint, events: Mapping[int, EventRef], queued: bool) -> dict[int, Verdict]:
    """The receiver may have done the work, and drops a replay only if it comes under the id that timed out."""
    verdicts = dict.fromkeys(events, Verdict(doubt=messages.may_have_timed_out()))
    sure = {key: ids[0] for key, ids in own_ids(source, events).items() if len(ids) == 1}
    sent_as = replays.queued_as(source, [events[key].key for key in sure]) if queued else {}
    for key, own in sure.items():
        same = sent_as.get(events[key].key, own) == own
        verdicts[key] = Verdict(doubt=None if same else messages.timed_out_since())
    return verdicts


def _since(target: Endpoint, events: Mapping[int, EventRef]) -> list[int]:
    """The events that the target is old enough to have been sent."""
    return [key for key, event in events.items() if event.at + WINDOW >= target.created_at]


def _subscription(target: Endpoint, event: EventRef) -> Verdict:
    wanted = target.event_types is None or not event.event_type or event.event_type in target.event_types
    return Verdict() if wanted else Verdict(messages.not_subscribed())


def _own_id(outcome: EventOutcome) -> Verdict:
    """The receiver drops an event whose id it has seen, so not knowing whether it arrived is no reason to wait."""
    dismissed = OriginalOutcome.DISMISSED in outcome.possible
    return Verdict(doubt=messages.may_be_dismissed() if dismissed else None)


def _at_source(source: Endpoint, event: EventRef, outcome: EventOutcome) -> Verdict:
    if outcome.doubt is Doubt.COPY:
        return Verdict(messages.copy_of_another())
    if outcome.possible & _STILL_COMING:
        return Verdict(messages.may_still_arrive())
    if outcome.arrival is ArrivalStatus.ARRIVED:
        return Verdict(messages.already_delivered())
    if outcome.possible & _DELIVERED:
        return Verdict(doubt=messages.may_be_delivered())
    if outcome.doubt or (not outcome.possible and _was_listening(source, event)):
        return Verdict(doubt=messages.not_matched_surely())
    return _own_id(outcome)


def _at_target(target: Endpoint, event: EventRef, outcome: EventOutcome) -> Verdict:
    """A delivery of the target's own has another id, so the receiver would process the event twice."""
    if outcome.possible & _STILL_COMING or (outcome.possible and target.created_at < event.at - WINDOW):
        return Verdict(messages.target_has_own())
    if outcome.possible or _was_listening(target, event):
        return Verdict(doubt=messages.target_may_have_own())
    return Verdict()


def _was_listening(endpoint: Endpoint, event: EventRef) -> bool:
    """Whether it should have a delivery of the event. If none is near, that one may lie further off than is assumed."""
    return endpoint.active and max(endpoint.created_at, endpoint.first_seen_at) < event.at - WINDOW


def _earlier_replays(states: Collection[ReplayState]) -> Verdict:
    if ReplayState.ARRIVED in states:
        return Verdict(messages.already_replayed())
    if ReplayState.UNDER_WAY in states:
        return Verdict(messages.being_replayed())
    return Verdict(doubt=messages.replay_unconfirmed() if states else None)
