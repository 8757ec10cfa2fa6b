"""Why a list may not tell the whole truth, for the API, the exports and the command line."""

from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.sync import freshness


def freshness_warnings(filters: Filter) -> list[str]:
    """Why the rows may be out of date. Naming an endpoint can bring in an archived connection too."""
    shown = dict.fromkeys([filters.connection, *filters.archived])
    return [warning for each in shown for warning in freshness.warnings(each)]


def suspension_warnings(filters: Filter) -> list[str]:
    """Why a list of dead letters may lack events that the app missed."""
    over = suspensions.unaccounted_for(filters.endpoints) if filters.is_for_dead_letters else []
    return [
        f"{each.endpoint.connection.name}: events that {each.endpoint.label} lost in a suspension may be"
        f" missing from this list. See /suspensions/{each.id}."
        for each in over
    ]
