"""The counts beside a list: what each other choice of one filter would show."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import ChainState


@dataclass
class Facets:
    total: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    event_types: Counter[str] = field(default_factory=Counter)
    endpoints: Counter[int] = field(default_factory=Counter)
    connections: Counter[str] = field(default_factory=Counter)
    """The total, split by connection. Where there is more than one, pages show no other count."""
    open_by_endpoint: Counter[int] = field(default_factory=Counter)
    mixed: bool = False
    capped: bool = False
    """Counting stopped at `total`."""


def facets(cells: Mapping[tuple[int, str, str], int], filters: Filter, statuses: Collection[str]) -> Facets:
    """`cells` count by endpoint, event type and status or state, with every other filter applied."""
    result = Facets()
    names = {endpoint.id: endpoint.connection.name for endpoint in filters.endpoints}
    types = set(filters.event_types)
    for (endpoint_id, event_type, status), count in cells.items():
        by_endpoint, by_type, by_status = endpoint_id in names, event_type in types, status in statuses
        if by_endpoint and by_type:
            result.statuses[status] += count
            result.open_by_endpoint[endpoint_id] += count if status == ChainState.OPEN else 0
        if by_endpoint and by_status:
            result.event_types[event_type] += count
        if by_type and by_status:
            result.endpoints[endpoint_id] += count
        if by_endpoint and by_type and by_status:
            result.connections[names[endpoint_id]] += count
            result.total += count
    result.mixed = len({names[cell[0]] for cell in cells if cell[0] in names}) > 1
    return result
