"""`check`: compares connections with what Hookwatch assumes about their providers."""

import textwrap
import time
from collections import Counter

import click

from dashboard.core.errors import BadInput, UserError
from dashboard.core.text import one_line, plural
from dashboard.entrypoints.cli.context import enter_app
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.assumptions import actions
from dashboard.monitoring.assumptions.actions import Report
from dashboard.monitoring.assumptions.results import Verdict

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
        raise UserError("There is no connection. Set the ISHTARAN_… settings, or add one in the browser.")
    ends_at, reports = time.monotonic() + seconds, []
    # A provider with no history needs a moment, and leaves its time to the others.
    for done, each in enumerate(sorted(todo, key=lambda each: each.can("history"))):
        click.echo(one_line(f"{each.name} ({each.profile.label} at {each.base_url})"))
        reports.append(actions.check(each, (ends_at - time.monotonic()) / (len(todo) - done)))
        _print(reports[-1])
    _conclude(reports)


def _print(report: Report) -> None:
    for result in report.results:
        _line(result.verdict, result.statement)
        _line("", result.seen)
        _line("", result.meaning)
    for problem in report.problems:
        _line("could not be read", problem)
    if report.unfinished_lists:
        lists = plural(report.unfinished_lists, "list")
        advice = "" if report.problems else " Give it more time with --seconds."
        _line("note", f"{lists} could not be read to the end, so this covers only what was read.{advice}")
    click.echo()


def _line(label: str, text: str) -> None:
    first, rest = f"  {label}".ljust(MARGIN), " " * MARGIN
    click.echo(textwrap.fill(one_line(text), WIDTH, initial_indent=first, subsequent_indent=rest))


def _conclude(reports: list[Report]) -> None:
    counts = Counter(result.verdict for report in reports for result in report.results)
    held, failed, unseen = counts[Verdict.HELD], counts[Verdict.FAILED], counts[Verdict.UNSEEN]
    summary = f"{plural(held, 'assumption')} held, {failed} did not, and {unseen} could not be seen."
    if unread := sum(bool(report.problems) for report in reports):
        raise UserError(f"{plural(unread, 'connection')} could not be read in full. {summary}")
    if failed:
        raise UserError(summary)
    click.echo(summary)
