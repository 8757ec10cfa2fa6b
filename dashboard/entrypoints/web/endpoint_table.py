"""What the table of a connection's endpoints shows."""

from typing import NamedTuple

from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.health.badges import EndpointHealth
from dashboard.monitoring.health.situation import Situation


class EndpointTable(NamedTuple):
    connection: Connection
    healths: list[EndpointHealth]
    imported: bool
    """The endpoints have been read, so an empty table means that there are none."""


def endpoint_table(situation: Situation) -> EndpointTable:
    return EndpointTable(situation.connection, situation.healths, situation.freshness.complete_at is not None)
