"""Finds where a searched id is when a list of deliveries or dead letters does not show it.

A hint is only ever shown. It adds no row to the list, so no bulk action covers it.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum, auto

from dashboard.core.text_search import may_hold_id
from dashboard.mirror.deliveries import dead_letters, queries
from dashboard.mirror.deliveries.filters import MOST_FOUND, Filter
from dashboard.mirror.deliveries.models import UNRESOLVED, ChainState, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint, host_and_path
from dashboard.mirror.events import searching
from dashboard.mirror.events.models import Event

MOST_EVENTS = 8


class HiddenReason(StrEnum):
    ARCHIVED = auto()
    OTHER_CONNECTION = auto()
    SENT_TO_CAPTURE = auto()
    NOT_A_DEAD_LETTER = auto()
    OTHER_FILTERS = auto()


@dataclass(frozen=True)
class HiddenDelivery:
    """A delivery that the search names, and that the list leaves out."""

    delivery: Delivery
    reason: HiddenReason | ChainState
    """A state is that of its dead letter, when the list shows only other states."""


@dataclass(frozen=True)
class SearchHints:
    may_be_an_id: bool = False
    hidden: list[HiddenDelivery] = field(default_factory=list)
    unknown_ids: list[str] = field(default_factory=list)
    """Of several ids, those that no delivery has."""
    events: list[Event] = field(default_factory=list)
    """The first captured events that hold the id, in any connection."""
    more_events: bool = False
    event_type: str | None = None
    """The type or the family that the search spells."""
    endpoints: list[Endpoint] = field(default_factory=list)
    not_captured: bool = False
    """The search looks like an id, and nothing that the caller may search has it."""


def find_hints(filters: Filter, rows: Collection[object]) -> SearchHints:
    """`rows` are those on the page."""
    if not filters.text:
        return SearchHints()
    text, spellings = filters.text.lower(), searching.spellings(filters.text)
    unknown_ids = _unknown_ids(filters)
    ids = set(map(str.lower, unknown_ids)) if filters.found_by_id else {text, *filter(may_hold_id, spellings)}
    events = searching.first_events_with(searching.findable(ids, filters.reads_payloads), MOST_EVENTS + 1)
    event_type = None if rows else _event_type(filters, text)
    named_endpoints = [] if rows else endpoints.with_ids(spellings, None) or _endpoints_at(filters, text)
    found = rows or filters.found_by_id or events or event_type or named_endpoints
    return SearchHints(
        may_be_an_id=filters.may_be_an_id,
        hidden=[HiddenDelivery(each, _why_hidden(filters, each)) for each in _not_listed(filters, rows)],
        unknown_ids=unknown_ids,
        events=events[:MOST_EVENTS],
        more_events=len(events) > MOST_EVENTS,
        event_type=event_type,
        endpoints=named_endpoints,
        not_captured=filters.may_be_an_id and not found,
    )


def _not_listed(filters: Filter, rows: Collection[object]) -> list[Delivery]:
    if all(each in rows for each in filters.found_by_id):
        return []
    if filters.is_for_dead_letters:
        listed = {chain.provider_id for chain in dead_letters.page(filters, limit=MOST_FOUND).items}
        return [each for each in filters.found_by_id if each.chain_id not in listed]
    listed = {each.provider_id for each in queries.page(filters, limit=MOST_FOUND).items}
    return [each for each in filters.found_by_id if each.provider_id not in listed]


def _why_hidden(filters: Filter, delivery: Delivery) -> HiddenReason | ChainState:
    connection = delivery.endpoint.connection
    if connection.archived and connection not in filters.archived:
        return HiddenReason.ARCHIVED
    if filters.connection not in (None, connection):
        return HiddenReason.OTHER_CONNECTION
    if delivery.endpoint.is_capture and delivery.endpoint not in filters.named_endpoints:
        return HiddenReason.SENT_TO_CAPTURE
    if filters.is_for_dead_letters:
        chain = dead_letters.containing(delivery)
        if chain is None:
            return HiddenReason.NOT_A_DEAD_LETTER
        if chain.state not in (filters.states or UNRESOLVED):
            return chain.state
    return HiddenReason.OTHER_FILTERS


def _unknown_ids(filters: Filter) -> list[str]:
    def is_known(word: str) -> bool:
        return any(
            each.provider_id.startswith(each.endpoint.connection.profile.ids.spell(word))
            for each in filters.found_by_id
        )

    return [word for word in filters.searched_ids if not is_known(word)] if filters.found_by_id else []


def _event_type(filters: Filter, text: str) -> str | None:
    types = {cell.event_type.lower() for cell in filters.totals}
    if text in types:
        return text
    family = text.removesuffix("*").removesuffix(".") + "."
    return f"{family}*" if any(name.startswith(family) for name in types) else None


def _endpoints_at(filters: Filter, text: str) -> list[Endpoint]:
    """The list's endpoints whose address holds the text."""
    # Only what a viewer may see is searched: a URL's credentials and query may be secrets.
    address = (host_and_path(text) if "://" in text else text).rstrip("/")
    return [
        each
        for each in filters.scope
        if address and (address in host_and_path(each.url).lower() or address == each.label.lower())
    ]
