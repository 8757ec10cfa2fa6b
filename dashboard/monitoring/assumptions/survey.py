"""All that one check has read from a provider."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from dashboard.monitoring.assumptions.summary import ListSummary
from dashboard.providers.values import RemoteEndpoint
from dashboard.providers.wire import safe_name

MOST_NAMES = 12


class SafeNames(set[str]):
    """A few names from the provider, each safe to print."""

    def add_all(self, names: Iterable[object]) -> None:
        for name in names:
            if len(self) < MOST_NAMES:
                self.add(safe_name(name))

    def __str__(self) -> str:
        return ", ".join(sorted(self)) + (", and perhaps more" if len(self) == MOST_NAMES else "")


@dataclass
class FilterTrial:
    """One filtered list, compared with the whole one."""

    refused: bool = False
    matching: int = 0
    mismatches: int = 0
    """Rows that it should have left out."""
    omits: bool = False
    """It left out a row that it should have held."""

    @property
    def fault(self) -> str | None:
        if self.refused:
            return "was refused"
        if self.mismatches:
            return "listed deliveries that do not match"
        return "left out a delivery that matches" if self.omits else None


@dataclass
class EndpointSurvey:
    """What was read of one endpoint's deliveries."""

    endpoint: RemoteEndpoint
    summary: ListSummary
    unlisted: set[str] = field(default_factory=set)
    """Deliveries that the whole list lacks, though the provider still has them."""
    dropped: set[str] = field(default_factory=set)
    """Deliveries in the mirror that the provider no longer has."""
    status_trials: dict[str, FilterTrial] = field(default_factory=dict)
    """By the filter, as the provider spells it."""
    type_trials: list[FilterTrial] = field(default_factory=list)

    @property
    def name(self) -> str:
        return safe_endpoint_name(self.endpoint)


@dataclass
class Survey:
    numbered: bool
    """Whether the provider gives its deliveries sequence numbers."""
    endpoints: list[RemoteEndpoint] = field(default_factory=list)
    beside_endpoints: Sequence[str] | None = None
    """The other fields of an object that wraps the list. None where the list's shape is documented."""
    known_endpoints: set[str] = field(default_factory=set)
    """The ids in the mirror."""
    lists: list[EndpointSurvey] = field(default_factory=list)
    rows: int = 0
    """Endpoints and deliveries, readable or not."""
    unreadable: int = 0
    unreadable_fields: SafeNames = field(default_factory=SafeNames)
    unknown_fields: SafeNames = field(default_factory=SafeNames)
    unknown_endpoint_states: SafeNames = field(default_factory=SafeNames)
    unknown_delivery_states: SafeNames = field(default_factory=SafeNames)
    dead_letter_filter: tuple[str, FilterTrial] | None = None
    """As the provider spells it, and what came of it."""
    problems: list[str] = field(default_factory=list)
    """What could not be read, and why."""

    @property
    def unfinished_lists(self) -> int:
        return len(self.endpoints) - sum(each.summary.complete for each in self.lists)


def safe_endpoint_name(endpoint: RemoteEndpoint) -> str:
    """Its host and the end of its id. Any other part of a URL may be a secret."""
    try:
        parts = urlsplit(endpoint.url)
    except ValueError:
        parts = urlsplit("")
    host = parts.hostname or ""
    # An unescaped "/" in a password makes the user name look like the host.
    is_plain = re.fullmatch(r"[a-z0-9.-]{1,80}", host) and parts.netloc.count("@") == endpoint.url.count("@")
    return f"{host if is_plain else 'endpoint'} ({endpoint.id[-4:]})"
