"""How long a sync takes, how much memory it needs, and what a quick pass and a year cost."""

import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

from benchmarks.history import ROWS_A_DAY, Shape, provider_with
from benchmarks.stage import contend, install, report
from dashboard.mirror.sync.downloads import DAY_SECONDS, PLANNED_SHARE
from dashboard.mirror.sync.schedule import FULL_FACTOR
from dashboard.settings import Settings

ROUNDS = 3


def against_baselines(folder: Path) -> None:
    runs = []
    with provider_with(Shape(200_000, endpoints=1)) as provider:
        for number in range(ROUNDS):
            ours = install(folder / f"sync-{number}", provider)
            sdk = min(
                (contend(ours, "sdk") for _ in range(2)), key=lambda run: run["seconds"]
            )  # Warms the provider.
            plain, first = contend(ours, "plain", "plain.db"), contend(ours, "hookwatch", "full")
            runs.append(
                {"sdk": sdk, "plain": plain, "first": first, "again": contend(ours, "hookwatch", "full")}
            )
    seconds = {name: statistics.median(run[name]["seconds"] for run in runs) for name in runs[0]}
    written = sum(run["again"]["result"]["written"] for run in runs)
    peak = max(run[name]["megabytes"] for run in runs for name in ("first", "again"))

    ratio = seconds["first"] / seconds["plain"]
    measured = f"{seconds['first']:.1f} s, {ratio:.2f}× the plain script's {seconds['plain']:.1f} s"
    report("First sync, 200,000 rows", measured, "2×", ratio <= 2)
    ratio = seconds["again"] / seconds["sdk"]
    measured = f"{seconds['again']:.1f} s, {ratio:.2f}× the SDK's {seconds['sdk']:.1f} s; {written} written"
    report("A full pass that finds nothing new", measured, "1.5×; none", ratio <= 1.5 and not written)
    report("Peak memory of a sync, 200,000 rows", f"{peak:.0f} MB", "150 MB", peak < 150)


def download(folder: Path) -> None:
    with provider_with(Shape(200_000, endpoints=1)) as provider:
        cost = contend(install(folder / "download", provider), "download")["result"]
    measured = (
        f"{cost['a_day'] / 1e9:.1f} GB: {cost['list'] / 1e6:.0f} MB every {cost['interval'] / 60:.0f} min"
    )
    report("Download in a day, 200,000 rows", measured, "5 GB", cost["a_day"] <= 5e9)


def quick_pass(folder: Path) -> None:
    """Nothing is unfinished in either, because the text of a row that is differs by a few bytes each time."""
    costs = []
    for rows in (1000, 1_000_000):
        with provider_with(Shape(rows, endpoints=1, retrying=0)) as provider:
            ours = install(folder / f"quick-{rows}", provider)
            first = contend(ours, "hookwatch", "full")
            cost = contend(ours, "hookwatch", "quick")["result"]
            costs.append(f"{cost['requests']} calls, {cost['bytes']} bytes")
    measured = f"{first['megabytes']:.0f} MB, in {first['seconds']:.0f} s"
    report("Peak memory of a sync, 1,000,000 rows", measured, "150 MB", first["megabytes"] < 150)
    report(
        "A quick pass, 1,000 and 1,000,000 finished rows", "; ".join(costs), "the same", costs[0] == costs[1]
    )


def year(folder: Path, rows: int = 100_000) -> None:
    """Measures what a delivery takes on disk and on the wire, and projects both at the default settings."""
    database = folder / "data/hookwatch.db"
    with provider_with(Shape(rows)) as provider:
        ours = install(folder / "year", provider, HOOKWATCH_DATA_DIR=str(database.parent))
        ours.run("deliveries").check_returncode()
        empty = database.stat().st_size
        ours.run("sync").check_returncode()
    on_disk = (database.stat().st_size - empty) / rows
    with closing(sqlite3.connect(database)) as connection:
        on_the_wire = connection.execute("SELECT sum(bytes) FROM sync_passes").fetchone()[0] / rows

    defaults = Settings(data_dir=folder)
    planned = defaults.download_gb_per_day * 1e9 * PLANNED_SHARE
    most_passes = DAY_SECONDS / (defaults.sync_seconds * FULL_FACTOR)
    lists = [day * ROWS_A_DAY * on_the_wire for day in range(1, 366)]
    daily = [min(max(planned, size), size * most_passes) for size in lists]
    history = f"{365 * ROWS_A_DAY:,} deliveries"
    report(
        f"A year on disk, {history}", f"{365 * ROWS_A_DAY * on_disk / 1e9:.2f} GB: {on_disk:.0f} bytes each"
    )
    report(
        "A full pass after a year",
        f"{lists[-1] / 1e9:.2f} GB: {on_the_wire:.0f} bytes each, every {24 * lists[-1] / daily[-1]:.1f} h",
    )
    report("Download in that year", f"{sum(daily) / 1e12:.2f} TB, at most {max(daily) / 1e9:.1f} GB a day")
