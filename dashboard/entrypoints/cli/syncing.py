"""`sync`, which brings the mirror up to date in this process, with no worker."""

import click

from dashboard import settings
from dashboard.core import bulk
from dashboard.core.errors import UserError
from dashboard.core.i18n import ngettext
from dashboard.core.text import one_line
from dashboard.entrypoints.cli.context import enter_app
from dashboard.ledger import crashes
from dashboard.mirror.connections import queries as connections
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


@click.command()
@click.option("--connection", metavar="NAME", help="Only this connection.")
def sync(connection: str | None) -> None:
    """Make one full pass of everything. Fails if any part did."""
    enter_app()
    bulk.enlarge_cache()
    chosen = connections.chosen(connection)
    todo = [chosen] if chosen else connections.live()
    if not todo:
        raise UserError(settings.no_connection_advice())
    passes = sync_and_follow_up(todo)
    problems = [f"{_subject(done)}: {problem}" for done in passes if (problem := _problem(done))]
    for done in passes:
        if not done.error:
            rows = ngettext("%(num)s row", "%(num)s rows", done.rows)
            click.echo(f"{_subject(done)}: {rows} read, {done.written:,} changed")
    if problems:
        raise UserError(problems[0] + (f" ({len(problems) - 1} more failed.)" if problems[1:] else ""))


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


def _problem(done: Pass) -> str | None:
    if done.error:
        return str(done.error)
    if done.task.missing:
        lacks = ngettext("%(num)s known delivery", "%(num)s known deliveries", done.task.missing)
        return f"The list lacks {lacks}. See the Sync page."
    if done.unreadable:
        rows = ngettext("%(num)s unreadable row", "%(num)s unreadable rows", done.unreadable)
        return f"{rows} skipped; the rest were stored."
    return None


def _subject(done: Pass) -> str:
    task = done.task
    return one_line(f"{task.connection.name}, {task.endpoint.label if task.endpoint else 'endpoints'}")
