"""`check`: compares connections with what Hookwatch assumes about their providers."""

import textwrap
import time
from collections import Counter

import click

from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import ngettext
from dashboard.core.text import one_line
from dashboard.entrypoints.cli.context import enter_app
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.assumptions import actions
from dashboard.monitoring.assumptions.actions import CheckReport
from dashboard.monitoring.assumptions.results import AssumptionStatus
from dashboard.providers.profile import Capability
from dashboard.settings import no_connection_advice

WIDTH = 100
MARGIN = 21


@click.command()
@click.option("--connection", metavar="NAME", help="Only this connection.")
@click.option(
    "--seconds",
    type=click.IntRange(1, 86_400),
    default=50,
    show_default=True,
    help="How long to read for. Raise it if a list is too long to finish.",
)
def check(connection: str | None, seconds: int) -> None:
    """Test what Hookwatch assumes about a provider. Only reads."""
    if connection is not None and not connection.strip():
        raise BadInput("--connection is empty.")
    enter_app()
    chosen = connections.chosen(connection)
    todo = [chosen] if chosen else connections.live()
    if not todo:
        raise UserError(no_connection_advice())
    ends_at, reports = time.monotonic() + seconds, []
    # A provider with no history needs a moment, and leaves its time to the others.
    for done, each in enumerate(sorted(todo, key=lambda each: each.can(Capability.HISTORY))):
        click.echo(one_line(f"{each.name} ({each.profile.label} at {each.base_url})"))
        reports.append(actions.check(each, (ends_at - time.monotonic()) / (len(todo) - done)))
        _print(reports[-1])
    _conclude(reports)


def _print(report: CheckReport) -> None:
    for result in report.results:
        _line(result.status, result.statement)
        _line("", result.seen)
        _line("", result.meaning)
    for problem in report.problems:
        _line("could not be read", problem)
    if report.unfinished_lists:
        lists = ngettext("%(num)s list", "%(num)s lists", report.unfinished_lists)
        advice = "" if report.problems else " Give it more time with --seconds."
        _line("note", f"{lists} could not be read to the end, so this covers only what was read.{advice}")
    click.echo()


def _line(label: str, text: str) -> None:
    first, rest = f"  {label}".ljust(MARGIN), " " * MARGIN
    click.echo(textwrap.fill(one_line(text), WIDTH, initial_indent=first, subsequent_indent=rest))


def _conclude(reports: list[CheckReport]) -> None:
    counts = Counter(result.status for report in reports for result in report.results)
    held, failed = counts[AssumptionStatus.HELD], counts[AssumptionStatus.FAILED]
    unseen = counts[AssumptionStatus.NOT_SEEN]
    assumptions = ngettext("%(num)s assumption", "%(num)s assumptions", held)
    summary = f"{assumptions} held, {failed} did not, and {unseen} could not be seen."
    if unread := sum(bool(report.problems) for report in reports):
        unread_connections = ngettext("%(num)s connection", "%(num)s connections", unread)
        raise UserError(f"{unread_connections} could not be read in full. {summary}")
    if failed:
        raise UserError(summary)
    click.echo(summary)
