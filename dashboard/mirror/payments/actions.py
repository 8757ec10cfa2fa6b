"""Keeps payments' facts up to date, for the worker and for `hookwatch sync`. A provider's trouble fails neither."""

from functools import partial

from dashboard.core import backlogs
from dashboard.core.leases import Lease, try_lease, wait_for_lease
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.payments import assets, facts

LOOKUPS_A_ROUND = 25
"""With a round every few seconds, sync keeps most of the request budget."""


def read_new_events() -> None:
    """Store the facts of every confirmed event that has none, including those from before an upgrade."""
    for connection in filter(facts.any_unread, connections.everything()):
        with try_lease(f"facts:{connection.id}") as lease:
            if lease:
                backlogs.work_through(partial(facts.store_next_batch, connection), lease)


def look_up_some_assets() -> None:
    """One round of the worker's."""
    for connection in filter(_has_lookups, connections.live()):
        with try_lease(f"assets:{connection.id}") as lease:
            if lease:
                _round(connection, lease)


def shorten_lookup_queue() -> None:
    for connection in connections.everything():
        assets.drop_delivered_from_queue(connection)


def catch_up(connection: Connection) -> None:
    """Read every new event, and make every look-up that is due, until the provider fails to answer one."""
    while facts.store_next_batch(connection):
        pass
    assets.drop_delivered_from_queue(connection)
    with wait_for_lease(f"assets:{connection.id}") as lease:
        while _has_lookups(connection) and _round(connection, lease):
            pass


def _has_lookups(connection: Connection) -> bool:
    if connection.archived or connection.refusal:
        return False
    return assets.wants_symbols(connection) or bool(assets.wanting_lookup(connection, 1))


def _round(connection: Connection, lease: Lease) -> bool:
    """Returns whether the provider answered every look-up."""
    with provider_for(connection, lease) as provider:
        wanting = assets.wanting_lookup(connection, LOOKUPS_A_ROUND)
        answered = all(assets.look_up(provider, connection, event_id) for event_id in wanting)
        if assets.wants_symbols(connection):
            assets.fetch_symbols(provider, connection)
    return answered
