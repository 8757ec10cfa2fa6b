"""Says which payments dead letters were about."""

from collections.abc import Mapping

from dashboard.mirror.events.matching.queries import Match
from dashboard.mirror.payments.facts import facts_of
from dashboard.mirror.payments.money import EventFacts


def facts_of_matches(matches: Mapping[int, Match]) -> dict[int, EventFacts]:
    """Under the same keys, for the exact and the unique ones. No row of a group has a payload of its own."""
    facts = facts_of(match.event_id for match in matches.values() if match.event_id)
    return {key: facts[match.event_id] for key, match in matches.items() if match.event_id in facts}
