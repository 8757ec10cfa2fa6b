"""The ways to send all the dead letters that a list matches. None spans two connections."""

from collections import Counter
from typing import NamedTuple

from dashboard.core.i18n import ngettext
from dashboard.entrypoints.web.links import here
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.facets import Facets
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility
from dashboard.operations.recovery.models import Purpose

MOST_REPLAYS = 10


class BulkOffer(NamedTuple):
    purpose: Purpose
    label: str
    url: str
    endpoint: Endpoint | None = None
    """A replay is of one endpoint's dead letters."""


def list_offers(filters: Filter, facets: Facets) -> list[BulkOffer]:
    """The best first: redelivery before replay, and then the largest."""
    if filters.states and "open" not in filters.states:
        return []
    to_redeliver: Counter[Connection] = Counter()
    to_replay: Counter[Endpoint] = Counter()
    for endpoint in filters.endpoints:
        if size := facets.open_by_endpoint[endpoint.id]:
            if eligibility.accepts(endpoint):
                to_redeliver[endpoint.connection] += size
            elif eligibility.can_replay(endpoint):
                to_replay[endpoint] = size
    return [
        *(_redelivery(*each, filters, facets.mixed) for each in to_redeliver.most_common()),
        *(_replay(*each, facets.mixed) for each in to_replay.most_common(MOST_REPLAYS)),
    ]


def _redelivery(connection: Connection, size: int, filters: Filter, mixed: bool) -> BulkOffer:
    if not mixed:
        label = ngettext("Redeliver %(num)s dead letter…", "Redeliver %(num)s dead letters…", size)
        return BulkOffer(Purpose.REDELIVER, label, here("jobs.choose_matching"))
    label = ngettext(
        "Redeliver %(num)s dead letter on %(connection)s…",
        "Redeliver %(num)s dead letters on %(connection)s…",
        size,
        connection=connection.name,
    )
    named = [each.provider_id for each in filters.named_endpoints if each.connection is connection]
    url = here("jobs.choose_matching", connection=connection.name, endpoint=named)
    return BulkOffer(Purpose.REDELIVER, label, url)


def _replay(endpoint: Endpoint, size: int, mixed: bool) -> BulkOffer:
    name = endpoint.connection.name
    if mixed:
        label = ngettext(
            "Replay %(num)s dead letter on %(connection)s…",
            "Replay %(num)s dead letters on %(connection)s…",
            size,
            connection=name,
        )
    else:
        label = ngettext("Replay %(num)s dead letter…", "Replay %(num)s dead letters…", size)
    url = here("jobs.choose_matching", endpoint=endpoint.provider_id, connection=name)
    return BulkOffer(Purpose.REPLAY, label, url, endpoint)
