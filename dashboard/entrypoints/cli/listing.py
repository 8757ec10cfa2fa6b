"""`deliveries` and `dead-letters`."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import click
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dashboard.audit.models import COMMAND_LINE
from dashboard.core.paging import PAGE_SIZE, every_row
from dashboard.core.text import clip, one_line
from dashboard.entrypoints.api.list_warnings import freshness_warnings, suspension_warnings
from dashboard.entrypoints.api.shapes import DeadLetterRow, DeliveryRow, Shape
from dashboard.entrypoints.cli.context import enter_app
from dashboard.entrypoints.cli.filters import filter_options, read_filter
from dashboard.entrypoints.web import search_notes
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries import dead_letters as chains
from dashboard.mirror.deliveries import queries
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, FOR_DELIVERIES, Filter
from dashboard.mirror.events import disclosures

limit_option = click.option(
    "--limit", type=click.IntRange(min=0), help=f"Default: {PAGE_SIZE}, or all with --json."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


@click.command()
@filter_options(FOR_DELIVERIES)
@limit_option
@json_option
def deliveries(limit: int | None, as_json: bool, **options: Sequence[str]) -> None:
    """List deliveries, newest first."""
    enter_app()
    filters = read_filter(options, FOR_DELIVERIES)
    rows = map(DeliveryRow.from_delivery, every_row(partial(queries.page, filters)))
    _show(
        filters, rows, limit, as_json, ["id", "createdAt", "eventType", "status", "connection", "lastError"]
    )


@click.command()
@filter_options(FOR_DEAD_LETTERS)
@limit_option
@json_option
def dead_letters(limit: int | None, as_json: bool, **options: Sequence[str]) -> None:
    """List the unresolved dead letters."""
    enter_app()
    filters = read_filter(options, FOR_DEAD_LETTERS)
    if as_json:  # The table has no column from a payload.
        disclosures.record_read(COMMAND_LINE, "dead-letters", "dead-letters --json")
    rows = DeadLetterRow.from_chains(every_row(partial(chains.page, filters)), reads_payloads=True)
    _show(
        filters,
        rows,
        limit,
        as_json,
        ["id", "createdAt", "eventType", "state", "match", "connection", "lastError"],
    )


def _show(
    filters: Filter, rows: Iterator[Shape], limit: int | None, as_json: bool, columns: list[str]
) -> None:
    first = list(islice(rows, 1))
    rows = chain(first, rows)
    if as_json:
        for row in islice(rows, limit):
            click.echo(json.dumps(row.wire()))  # As ASCII, so that no control character reaches a terminal.
    else:
        _print_table([row.wire() for row in islice(rows, PAGE_SIZE if limit is None else limit)], columns)
        if next(rows, None):
            click.echo("There are more. Raise --limit, or use --json.", err=True)
    advice = "" if filters.archived or not connections.live() else " Run `hookwatch sync`."
    for warning in freshness_warnings(filters):
        click.echo(warning + advice, err=True)
    for hint in [*suspension_warnings(filters), *search_notes.as_warnings(filters, first)]:
        click.echo(hint, err=True)


def _print_table(rows: list[dict[str, object]], columns: list[str]) -> None:
    table = Table(*(Column(name, no_wrap=True) for name in columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(clip(one_line(str(row[name] or "")), 60)) for name in columns))
    Console(width=300).print(table if rows else "Nothing matches.")
