"""Brings the mirror up to date in this process, with no worker."""

from dashboard.ledger import crashes
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import confirming
from dashboard.mirror.events.matching import updating as matches
from dashboard.mirror.payments import actions as payments
from dashboard.mirror.replays import coverage
from dashboard.mirror.sync.actions import sync_everything
from dashboard.mirror.sync.models import Pass
from dashboard.monitoring.incidents import periodic_tasks as incidents
from dashboard.operations.capture import actions as captures
from dashboard.operations.rotation import periodic_tasks as cutovers


def sync_and_follow_up(todo: list[Connection]) -> list[Pass]:
    """A full pass of each, and then what the worker would make of it."""
    crashes.close_overdue(coverage.following)
    passes = [done for each in todo for done in sync_everything(each)]
    cutovers.settle()
    captures.settle()
    confirming.confirm_all()
    for each in todo:
        matches.update(each)
        payments.catch_up(each)
    incidents.run_all()
    return passes
