"""Puts a filter into plain words, for a person who did not type it."""

from datetime import datetime

from babel.lists import format_list

from dashboard.core.clock import in_utc
from dashboard.core.i18n import _, lazy_gettext, lazy_pgettext, locale
from dashboard.core.messages import Message, message
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.deliveries.filters import Filter, cause_label
from dashboard.mirror.deliveries.models import ChainState

_STATES = {
    ChainState.OPEN: lazy_pgettext("dead letter", "Open"),
    ChainState.REDELIVERING: lazy_gettext("Redelivering"),
    ChainState.UNCONFIRMED: lazy_gettext("Unconfirmed"),
    ChainState.RECOVERED: lazy_gettext("Recovered"),
    ChainState.DISMISSED: lazy_gettext("Dismissed"),
}


def _searched(filters: Filter) -> str | None:
    """A paste that names deliveries, such as a line of a log, may hold an id from a payload too."""
    if filters.found_by_id and len((filters.text or "").split()) > 1:
        return " ".join(each.public_id for each in filters.found_by_id)
    return filters.text


def filter_message(filters: Filter) -> Message | None:
    """A filter of dead letters as a message. It leaves out the connection, and is None if nothing else is set."""
    if not filters.narrowed:
        return None
    by_payload = filters.found_in_payloads is not None  # Viewers read the message, so it leaves that id out.
    return _filter(
        endpoints=[endpoint.label for endpoint in filters.named_endpoints],
        event_types=filters.type_patterns,
        states=filters.states,
        causes=filters.named_causes,
        search=None if by_payload else _searched(filters),
        by_payload=by_payload,
        start=filters.start,
        end=filters.end,
        failed_since=filters.failed_since,
        suspension=filters.suspension_id,
        incident=filters.incident.id if filters.incident else None,
    )


@message("deliveries.filter")
def _filter(
    endpoints: list[str],
    event_types: list[str],
    states: list[ChainState],
    causes: list[Cause],
    search: str | None,
    start: datetime | None,
    end: datetime | None,
    failed_since: datetime | None,
    suspension: int | None = None,
    incident: int | None = None,
    by_payload: bool = False,
) -> str:
    parts = [
        incident and _("Incident %(number)s", number=incident),
        endpoints and _("Endpoint: %(names)s", names=_any_of(endpoints)),
        event_types and _("Event type: %(names)s", names=_any_of(event_types)),
        states and _("State: %(names)s", names=_any_of([str(_STATES[state]) for state in states])),
        causes and _("Cause: %(names)s", names=_any_of([f"“{cause_label(cause)}”" for cause in causes])),
        search and _("Search: “%(text)s”", text=search),
        by_payload and _("Search: an id in the payload"),
        start and _("Created since: %(time)s", time=in_utc(start)),
        end and _("Created before: %(time)s", time=in_utc(end)),
        failed_since and _("Failed since: %(time)s", time=in_utc(failed_since)),
        suspension and _("Lost in suspension %(number)s", number=suspension),
    ]
    return "; ".join(str(part) for part in parts if part)


def _any_of(words: list[str]) -> str:
    return format_list(words, "or", locale())
