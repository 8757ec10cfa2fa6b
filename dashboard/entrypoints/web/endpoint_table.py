"""What the table of a connection's endpoints shows."""

from typing import NamedTuple

from dashboard.entrypoints.web.charts import Chart
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.health.badges import EndpointHealth
from dashboard.monitoring.health.situation import Situation
from dashboard.providers.profile import Capability


class EndpointTable(NamedTuple):
    connection: Connection
    healths: list[EndpointHealth]
    imported: bool
    """The endpoints have been read, so an empty table means that there are none."""
    chart: Chart | None
    """The one above the table, whose range the success rates cover. Without one, they cover a day."""


def endpoint_table(situation: Situation, charted: bool = False) -> EndpointTable:
    connection = situation.connection
    chart = Chart(situation.endpoints) if charted and connection.can(Capability.HISTORY) else None
    healths = chart.over_its_range(situation.healths) if chart else situation.healths
    return EndpointTable(connection, healths, situation.freshness.complete_at is not None, chart)
