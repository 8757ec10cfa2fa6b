"""Says where a searched id is when a list of deliveries or dead letters does not show it.

A hint is only ever shown. It adds no row to the list, so a bulk action covers nothing that was inferred.
"""

from dataclasses import dataclass
from functools import cached_property

from dashboard.core.text import plural
from dashboard.core.text_search import may_hold_id
from dashboard.mirror.deliveries import dead_letters, queries
from dashboard.mirror.deliveries.filters import MOST_FOUND, Filter
from dashboard.mirror.deliveries.models import OWED, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint, host_and_path
from dashboard.mirror.events import searching
from dashboard.mirror.events.models import Event

MOST_EVENTS = 8
NOT_CAPTURED = (
    "No delivery has this id, and no captured event holds it. That does not mean that it was never delivered."
)


@dataclass(frozen=True)
class Hidden:
    delivery: Delivery
    reason: str


class SearchHints:
    def __init__(self, filters: Filter, *, has_rows: bool) -> None:
        self.filters = filters
        self.has_rows = has_rows
        self.text = (filters.text or "").lower()

    @cached_property
    def hidden(self) -> list[Hidden]:
        """The deliveries that the search names, and that the list leaves out."""
        filters = self.filters
        if not filters.found_by_id:
            return []
        if filters.is_for_dead_letters:
            listed = {chain.provider_id for chain in dead_letters.page(filters, limit=MOST_FOUND).items}
            left_out = [each for each in filters.found_by_id if each.chain_id not in listed]
        else:
            listed = {each.provider_id for each in queries.page(filters, limit=MOST_FOUND).items}
            left_out = [each for each in filters.found_by_id if each.provider_id not in listed]
        return [Hidden(each, self._why_hidden(each)) for each in left_out]

    @cached_property
    def unknown_ids(self) -> list[str]:
        """Of several ids, those that no delivery has."""
        found = [each.provider_id for each in self.filters.found_by_id]
        ids = self.filters.searched_ids if found else []
        return [start for start in ids if not any(each.startswith(start) for each in found)]

    @property
    def events(self) -> list[Event]:
        """The first captured events that hold the id, in any connection."""
        return self._holders[:MOST_EVENTS]

    @property
    def more_events(self) -> bool:
        return len(self._holders) > MOST_EVENTS

    @property
    def not_captured(self) -> bool:
        found = self.has_rows or self.filters.found_by_id or self.events or self.endpoints or self.event_type
        return self.filters.may_be_an_id and not found

    @cached_property
    def event_type(self) -> str | None:
        """The type or the family that the search spells."""
        if not self.text or self.has_rows:
            return None
        types = {cell.event_type.lower() for cell in self.filters.totals}
        if self.text in types:
            return self.text
        family = self.text.removesuffix("*").removesuffix(".") + "."
        return f"{family}*" if any(name.startswith(family) for name in types) else None

    @cached_property
    def endpoints(self) -> list[Endpoint]:
        """Those with the id, in any connection, or else those of the list whose address holds the text."""
        if not self.text or self.has_rows:
            return []
        if by_id := endpoints.with_ids(searching.spellings(self.text), None):
            return by_id
        # Only what a viewer may see is searched: a URL's credentials and query may be secrets.
        address = (host_and_path(self.text) if "://" in self.text else self.text).rstrip("/")
        return [
            each
            for each in self.filters.scope
            if address and (address in host_and_path(each.url).lower() or address == each.label.lower())
        ]

    @property
    def warnings(self) -> list[str]:
        """The same in sentences, for the API and the command line."""
        found = [f"Delivery {each.delivery.provider_id} is not listed. {each.reason}" for each in self.hidden]
        found += [f"No delivery has the id {each}." for each in self.unknown_ids]
        if self.events:
            count = ("more than " if self.more_events else "") + plural(len(self.events), "captured event")
            found.append(f"This id is in {count}. Search the events for it.")
        return [*found, NOT_CAPTURED] if self.not_captured else found

    @cached_property
    def _holders(self) -> list[Event]:
        if not self.text:
            return []
        if self.filters.found_by_id:
            ids = set(self.unknown_ids)
        else:
            ids = {self.text, *filter(may_hold_id, searching.spellings(self.text))}
        return searching.first_holders(ids, MOST_EVENTS + 1)

    def _why_hidden(self, delivery: Delivery) -> str:
        filters, connection = self.filters, delivery.endpoint.connection
        if connection.archived and connection not in filters.archived:
            return f"It is on {connection.name}, which is archived."
        if filters.connection not in (None, connection):
            return f"It is on another connection, {connection.name}."
        if delivery.endpoint.is_capture and delivery.endpoint not in filters.named_endpoints:
            return "It was sent to Hookwatch’s capture endpoint, and not to your app."
        if filters.is_for_dead_letters:
            chain = dead_letters.containing(delivery)
            if chain is None:
                return "It is not a dead letter."
            if chain.state not in (filters.states or OWED):
                return f"Its dead letter is {chain.state}."
        return "The other filters hide it."
