"""What a script waits for: whole processes, start-up included, and a long export."""

import csv
import io
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.growth import LARGE_OUTAGE
from benchmarks.history import Shape, provider_with
from benchmarks.sites import shared_site
from benchmarks.stage import install, report, run_python
from tests.support.processes import Installation

ROUNDS = 3
DEAD_LETTERS = """
SELECT chains.provider_id, connections.name, endpoints.provider_id, event_type, state, errors.text, errors.cause,
    strftime('%Y-%m-%dT%H:%M:%fZ', occurred_at / 1e6, 'unixepoch'), redeliveries
FROM chains
JOIN connections ON connections.id = chains.connection_id
JOIN endpoints ON endpoints.id = endpoint_id
LEFT JOIN errors ON errors.id = error_id
WHERE state = 'open' ORDER BY occurred_at DESC
"""
EXPORT_TARGET = 3.9
"""A fifth of what the same file cost through the ORM, which was 19.5 bare dumps."""

Run = dict[str, Any]


def help_text(folder: Path) -> None:
    empty = Installation(folder)
    empty.environment["PYTHONPATH"] = str(Path.cwd())
    runs = [
        {
            "click": run_python(empty, "-c", "import click"),
            "help": run_python(empty, "-m", "dashboard", "--help"),
        }
        for _ in range(11)
    ]
    _compare("`hookwatch --help`", runs, "help", "click", "`import click`", 3)


def sync(folder: Path, rows: int = 200_000) -> None:
    runs, contender = [], ("-m", "benchmarks.contenders")
    with provider_with(Shape(rows, endpoints=1)) as provider:
        for number in range(ROUNDS):
            ours = install(folder / f"sync-{number}", provider)
            run_python(ours, *contender, "sdk")  # Warms the provider.
            runs.append(
                {
                    "sdk": run_python(ours, *contender, "sdk"),
                    "plain": run_python(ours, *contender, "plain", "plain.db"),
                    "first": run_python(ours, "-m", "dashboard", "sync"),
                    "again": run_python(ours, "-m", "dashboard", "sync"),
                }
            )
    _compare(f"`hookwatch sync`, the first, {rows:,} rows", runs, "first", "plain", "the plain script", 1.5)
    _compare("`hookwatch sync` that finds nothing new", runs, "again", "sdk", "the SDK's list", 1)
    peak = max(run[name]["megabytes"] for run in runs for name in ("first", "again"))
    report("Peak memory of `hookwatch sync`", f"{peak:.0f} MB", "150 MB", peak < 150)


def export(_folder: Path) -> None:
    site, runs = shared_site(LARGE_OUTAGE), []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        served = site.session.get(f"{site.url}/dead-letters.csv").content
        between = time.perf_counter()
        dumped = _dump(site.database)
        runs.append(
            {"served": {"seconds": between - started}, "dump": {"seconds": time.perf_counter() - between}}
        )
        assert served.count(b"\n") - 1 == dumped.count("\n") == 100_000
    _compare("A CSV of 100,000 dead letters", runs, "served", "dump", "a bare dump", EXPORT_TARGET)


def _dump(database: Path) -> str:
    """One query into `csv`, with no matches, no payments, no guard against formulas and no HTTP."""
    file = io.StringIO()
    with closing(sqlite3.connect(database)) as connection:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(connection.execute(DEAD_LETTERS))
    return file.getvalue()


def _compare(work: str, runs: list[dict[str, Run]], ours: str, theirs: str, name: str, target: float) -> None:
    seconds, baseline = (statistics.median(run[key]["seconds"] for run in runs) for key in (ours, theirs))
    measured = f"{seconds:.2f} s, {seconds / baseline:.2f}× {name} ({baseline:.2f} s)"
    report(work, measured, f"{target}×", seconds <= baseline * target)
