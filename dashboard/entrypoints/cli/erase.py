"""`erase`."""

import sys

import click

from dashboard.audit.models import COMMAND_LINE
from dashboard.core.errors import UserError
from dashboard.core.seen import Seen
from dashboard.core.text import one_line
from dashboard.entrypoints.cli.context import enter_app
from dashboard.mirror.deliveries.filters import NO_TYPE
from dashboard.operations import erasing


@click.command()
@click.argument("id")
@click.option("--dry-run", is_flag=True, help="Only show what would be erased.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase(id: str, dry_run: bool, yes: bool) -> None:
    """Erase every payload that holds ID. With `-`, the id is read from standard input."""
    enter_app()
    preview = erasing.preview(sys.stdin.readline() if id == "-" else id)
    click.echo(f"Payloads that hold the id: {preview.events:,}")
    for connection, event_type, events in preview.by_type:
        click.echo(one_line(f"{connection}, {event_type or NO_TYPE}: {events:,}"))
    click.echo(f"Unresolved dead letters that may need them for a replay: {preview.dead_letters:,}")
    if dry_run:
        return
    if not yes:
        if not sys.stdin.isatty():
            raise UserError("Nothing was erased. Add --yes to erase these payloads for good.")
        click.confirm("Erase these payloads for good?", abort=True)
    erased = erasing.erase(preview.id, COMMAND_LINE, Seen(preview.seen))
    click.echo(f"Erased: {erased:,}. Backups keep their copies.")
