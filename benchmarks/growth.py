"""Whether the pages slow down in a large outage, with many endpoints, or with years of history."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.history import Shape
from benchmarks.multiplying import multiply
from benchmarks.pages import A_MILLION, paths
from benchmarks.sites import Site, compare, installed, served, shared_site

LARGE_OUTAGE = Shape(20_000, dead_share=0, retrying=0, outage=150_000)
STATUS_LINE = {"The status line": "/sync/status"}


def in_an_outage(_folder: Path) -> None:
    sites = map(shared_site, (replace(LARGE_OUTAGE, outage=LARGE_OUTAGE.outage // 100), LARGE_OUTAGE))
    title = "500 retrying and 1,000 dead, and a hundred times that"
    compare(title, {site: _outage_paths(site) for site in sites}, target=1.5)


def with_many_endpoints(_folder: Path) -> None:
    sites = [shared_site(Shape(50_000, endpoints=number)) for number in (10, 100)]
    compare("10 and 100 endpoints", {site: {"Overview": "/"} for site in sites}, target=2)
    others = {"Dead letters": "/dead-letters", "Deliveries": "/deliveries", **STATUS_LINE}
    compare("10 and 100 endpoints, with no target", dict.fromkeys(sites, others), rounds=11)


def at_ten_million(folder: Path) -> None:
    small = shared_site(A_MILLION)
    installation = installed(folder / "large", A_MILLION)
    shutil.copytree(small.database.parent, folder / "large/data")
    rows = multiply(folder / "large/data/hookwatch.db", 10, before=datetime.now(UTC) - timedelta(hours=6))
    with served(A_MILLION, installation) as large:
        others = {"Incidents": "/incidents", **STATUS_LINE}
        pages = {small: paths(small) | others, large: paths(large, rows) | others}
        compare(f"{A_MILLION.rows:,} and {rows:,} rows", pages, target=1.5, rounds=21)


def _outage_paths(site: Site) -> dict[str, str]:
    with closing(sqlite3.connect(site.database)) as database:
        [(incident, outstanding)] = database.execute("SELECT id, outstanding FROM incidents")
    assert outstanding == site.shape.outage
    usual = paths(site)
    return {
        **{name: usual[name] for name in ("Overview", "Dead letters", "An endpoint", "Deliveries")},
        "The incident": f"/incidents/{incident}",
        "Its dead letters": f"/dead-letters?incident={incident}",
        **STATUS_LINE,
    }
