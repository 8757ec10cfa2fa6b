"""Builds the data, runs Hookwatch and the baselines in one run, and prints a Markdown table of the ratios."""

import tempfile
from pathlib import Path

import click

from benchmarks import (
    commands,
    growth,
    incidents,
    jobs,
    noticing,
    pages,
    receiver,
    replaying,
    rotating,
    syncing,
)

PARTS = {
    "pages": pages.at_a_million,
    "outage": growth.in_an_outage,
    "endpoints": growth.with_many_endpoints,
    "incidents": incidents.at_a_million,
    "sync": syncing.against_baselines,
    "help": commands.help_text,
    "sync-command": commands.sync,
    "csv": commands.export,
    "quick": syncing.quick_pass,
    "download": syncing.download,
    "year": syncing.year,
    "new-failure": noticing.among_many_endpoints,
    "rotation": rotating.under_traffic,
    "job-start": jobs.start,
    "job-pace": jobs.pace,
    "job-capture": jobs.beside_capture,
    "capture": receiver.on_both_databases,
    "postgresql": pages.on_postgresql,
    "ten-million": growth.at_ten_million,
    "replay": replaying.as_it_grows,
}
ONLY_IF_NAMED = {"ten-million", "replay"}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    """Run the named PARTS, or all but the longest."""
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for part in parts or [name for name in PARTS if name not in ONLY_IF_NAMED]:
        with tempfile.TemporaryDirectory(prefix="hookwatch-bench-") as folder:
            PARTS[part](Path(folder))


main()
