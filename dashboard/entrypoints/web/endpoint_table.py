"""What the table of a connection's endpoints shows."""

from enum import IntEnum
from typing import NamedTuple

from dashboard.entrypoints.web.charts import Chart
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.health.badges import EndpointCondition, EndpointHealth
from dashboard.monitoring.health.situation import Situation
from dashboard.providers.profile import Capability

MOST_WORKING = 10
"""How many endpoints the overview lists, besides those that are in trouble now."""


class Attention(IntEnum):
    """The order of the table."""

    FAILING = 0
    IN_TROUBLE = 1
    UNRESOLVED = 2
    """Nothing is wrong with it now, but it has dead letters."""
    WELL = 3
    OUT_OF_USE = 4


class EndpointTable(NamedTuple):
    connection: Connection
    healths: list[EndpointHealth]
    imported: bool
    """The endpoints have been read, so an empty table means that there are none."""
    chart: Chart | None = None
    """The one above the table, whose range the success rates cover. Without one, they cover a day."""
    left_out: int = 0
    left_out_unresolved: int = 0
    """How many of the endpoints that are left out have unresolved dead letters."""


def full_table(situation: Situation) -> EndpointTable:
    """Every endpoint, with those that need attention first."""
    healths = sorted(situation.healths, key=_attention)
    return EndpointTable(situation.connection, healths, situation.freshness.complete_at is not None)


def overview_table(situation: Situation) -> EndpointTable:
    """Every endpoint that is in trouble, and the first few of the others, under a chart of them all."""
    table = full_table(situation)
    troubled = sum(_attention(each) <= Attention.IN_TROUBLE for each in table.healths)
    in_use = sum(_attention(each) < Attention.OUT_OF_USE for each in table.healths) or len(table.healths)
    size = min(troubled + MOST_WORKING, in_use)
    shown, rest = table.healths[:size], table.healths[size:]
    chart = Chart(situation.endpoints) if situation.connection.can(Capability.HISTORY) else None
    return table._replace(
        healths=chart.over_its_range(shown) if chart else shown,
        chart=chart,
        left_out=len(rest),
        left_out_unresolved=sum(each.unresolved > 0 for each in rest),
    )


def _attention(health: EndpointHealth) -> Attention:
    if health.is_down:
        return Attention.FAILING
    if health.in_trouble:
        return Attention.IN_TROUBLE
    if health.unresolved:
        return Attention.UNRESOLVED
    out_of_use = health.condition in (EndpointCondition.INACTIVE, EndpointCondition.RETIRED)
    return Attention.OUT_OF_USE if out_of_use else Attention.WELL
