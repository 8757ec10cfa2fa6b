"""Closes the calls whose process died, each by its kind's policy. Any process may do it, at any time."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from dashboard.core.transactions import transaction
from dashboard.ledger import actions, queries
from dashboard.ledger.models import Operation

Follower = Callable[[Operation], AbstractContextManager[object]]
"""Wraps the change to a call, so that what is derived from the call changes in the same transaction."""


def close_overdue(follower: Follower) -> None:
    _close(queries.overdue(), follower)


def close_in_flight(follower: Follower) -> None:
    """Close every claimed call at once. This is for a restored database, which no process is waiting on."""
    _close(queries.in_flight(), follower)


def _close(operations: Iterable[Operation], follower: Follower) -> None:
    for operation in operations:
        with transaction(), follower(operation):
            actions.abandon(operation)
