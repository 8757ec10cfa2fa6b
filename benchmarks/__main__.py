"""Builds the data, runs Hookwatch and the baselines in one run, and prints a Markdown table of the ratios."""

import tempfile
from pathlib import Path

import click

from benchmarks import commands, incidents, pages, rotating, syncing

PARTS = {
    "pages": pages.at_a_million,
    "incidents": incidents.at_a_million,
    "sync": syncing.against_baselines,
    "help": commands.help_text,
    "sync-command": commands.sync,
    "csv": commands.export,
    "quick": syncing.quick_pass,
    "download": syncing.download,
    "rotation": rotating.under_traffic,
    "shapes": pages.in_harder_shapes,
    "postgresql": pages.on_postgresql,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    """Run the named PARTS, or all of them."""
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="hookwatch-bench-") as folder:
            PARTS[part](Path(folder))


main()
