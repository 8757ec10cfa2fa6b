"""Presents search hints: to search/hints.html above a list, and as sentences to the API and the command line."""

from collections.abc import Collection
from dataclasses import dataclass

from dashboard.core.i18n import _, ngettext
from dashboard.entrypoints.web import scope
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import ChainState, Delivery
from dashboard.mirror.events import queries as captures
from dashboard.mirror.events.models import Capture, Event
from dashboard.mirror.events.reach import Reach
from dashboard.mirror.replays.reach import reach_of
from dashboard.mirror.search_hints import HiddenDelivery, HiddenReason, SearchHints, find_hints


@dataclass(frozen=True)
class SearchNotes:
    hints: SearchHints
    hidden: list[tuple[Delivery, str]]
    """Each with the reason, in words."""
    reaches: dict[Event, list[Reach]]
    captures: dict[Connection, Capture | None]
    """Where capture is on, if the id was not captured."""
    all_archived: list[Connection]


def for_page(filters: Filter, rows: Collection[object]) -> SearchNotes:
    hints = find_hints(filters, rows)
    connections = scope.shown_connections() if hints.not_captured else []
    reaches = reach_of(hints.events)
    return SearchNotes(
        hints,
        hidden=[(each.delivery, _why_hidden(each)) for each in hints.hidden],
        reaches={event: reaches[event.id] for event in hints.events},
        captures={connection: captures.current(connection) for connection in connections},
        all_archived=all_archived(),
    )


def all_archived() -> list[Connection]:
    """The connections, if every one of them is archived."""
    connections = scope.all_connections()
    return connections if all(each.archived for each in connections) else []


def as_warnings(filters: Filter, rows: Collection[object]) -> list[str]:
    hints = find_hints(filters, rows)
    found = [
        f"Delivery {each.delivery.provider_id} is not listed. {_why_hidden(each)}" for each in hints.hidden
    ]
    found += [f"No delivery has the id {each}." for each in hints.unknown_ids]
    if hints.events and not (rows and filters.found_in_payloads is not None):
        count = ngettext("%(num)s captured event", "%(num)s captured events", len(hints.events))
        found.append(
            f"This id is in {'more than ' if hints.more_events else ''}{count}. Search the events for it."
        )
    if hints.not_captured and not filters.reads_payloads:
        found.append(
            "No delivery or event has this id. That does not mean that it was never delivered."
            " A viewer cannot search in payloads."
        )
    elif hints.not_captured:
        found.append(
            "No delivery has this id, and no captured event holds it."
            " That does not mean that it was never delivered."
        )
    return found


def _why_hidden(hidden: HiddenDelivery) -> str:
    name = hidden.delivery.endpoint.connection.name
    return {
        HiddenReason.ARCHIVED: _("It is on %(connection)s, which is archived.", connection=name),
        HiddenReason.OTHER_CONNECTION: _("It is on another connection, %(connection)s.", connection=name),
        HiddenReason.SENT_TO_CAPTURE: _("It was sent to Hookwatch’s capture endpoint, and not to your app."),
        HiddenReason.NOT_A_DEAD_LETTER: _("It is not a dead letter."),
        HiddenReason.OTHER_FILTERS: _("The other filters hide it."),
        ChainState.OPEN: _("Its dead letter is open."),
        ChainState.REDELIVERING: _("Its dead letter is being redelivered."),
        ChainState.UNCONFIRMED: _("Its dead letter is unconfirmed."),
        ChainState.RECOVERED: _("Its dead letter is recovered."),
        ChainState.DISMISSED: _("Its dead letter is dismissed."),
    }[hidden.reason]
