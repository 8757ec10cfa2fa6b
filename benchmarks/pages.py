"""How fast the pages are: against the baselines, as the history grows, and under load."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

from benchmarks.history import COMMON_TYPE, RARE_TYPE, ROWS_A_DAY, Shape
from benchmarks.sites import Site, compare, served, shared_site, synced
from benchmarks.stage import Target, baseline_server, contend, fetch, medians, report
from dashboard.core.database import to_micros
from tests.support.postgres import Postgres
from tests.support.processes import Installation, http

A_TENTH, A_MILLION = Shape(100_000), Shape(1_000_000)
PG_KEY = "a key for the benchmark only"
TABS = 20
POLL_SECONDS = 4
FACETS = "_facet=status&_facet=eventType&_facet=webhookEndpointId&_sort_desc=createdAt&_size=50"


def paths(site: Site, rows: int | None = None) -> dict[str, str]:
    """`rows` is given if the history has been multiplied."""
    provider = site.provider
    deep = datetime.now(UTC) - timedelta(days=0.9 * (rows or site.shape.rows) / ROWS_A_DAY)
    return {
        "Deliveries": "/deliveries",
        "By event type": f"/deliveries?eventType={COMMON_TYPE}",
        "Overview": "/",
        "Dead letters": "/dead-letters",
        "An endpoint": f"/endpoints/{provider.endpoint_ids[0]}",
        "A delivery": f"/deliveries/{provider.delivery_id}",
        "A deep page": f"/deliveries?cursor={to_micros(deep)}-1",
        "Rare filters": f"/deliveries?eventType={RARE_TYPE}&status=dead_letter&endpoint={provider.endpoint_ids[1]}",
        "Search by id": f"/deliveries?q={provider.delivery_id}",
        "Search by a common error": "/deliveries?q=refused",
        "Search by an absent error": "/deliveries?q=certificate",
    }


def at_a_million(_folder: Path) -> None:
    sites = {"small": shared_site(A_TENTH), "large": (large := shared_site(A_MILLION))}
    with _baselines(large.installation) as targets:
        for size, site in sites.items():
            site.check_for_failures()
            targets |= {(size, name): page for name, page in _pages(site).items()}
        _compare(medians(targets, rounds=21), list(paths(large)))
    _under_load(large)
    _first_load(large)


@contextmanager
def _baselines(installation: Installation) -> Iterator[dict[object, Target]]:
    path = str(installation.folder / "plain.db")
    contend(installation, "plain", path)
    limits = [
        "--setting=suggest_facets",
        "off",
        "--setting=facet_time_limit_ms",
        "9000",
        "--setting=sql_time_limit_ms",
        "9000",
    ]
    with (
        baseline_server("datasette", path, "--port={port}", *limits) as datasette,
        baseline_server(
            "gunicorn",
            "--bind=127.0.0.1:{port}",
            "--threads=2",
            "--no-control-socket",
            f"benchmarks.flask_admin_list:create_app({path!r})",
        ) as admin,
    ):
        yield {
            "Deliveries": (http(), f"{datasette}/plain/deliveries?{FACETS}"),
            "By event type": (http(), f"{datasette}/plain/deliveries?{FACETS}&eventType={COMMON_TYPE}"),
            "Flask-Admin": (http(), f"{admin}/admin/delivery/"),
        }


def _compare(times: dict[object, float], names: list[str]) -> None:
    for name in names:
        ours, growth = times["large", name], times["large", name] / times["small", name]
        if factor := {"Deliveries": 10, "By event type": 5}.get(name):
            ratio, against, target = times[name] / ours, f"Datasette's {times[name]:.0f} ms", f"{factor}×"
        else:
            ratio, against, target = (
                times["Flask-Admin"] / ours,
                f"Flask-Admin's {times['Flask-Admin']:.0f} ms",
                "1×",
            )
        measured = f"{ours:.1f} ms, {ratio:.1f}× as fast as {against}; {growth:.2f}× its time at 100,000"
        report(
            f"{name}, 1,000,000 rows", measured, f"{target}; 1.5×", ratio >= (factor or 1) and growth <= 1.5
        )


def _under_load(large: Site) -> None:
    def percentile_during(work: Callable[[], object]) -> float:
        done, samples = Event(), []
        with ThreadPoolExecutor(TABS) as pool:
            tabs = [pool.submit(_poll, large, number, done, samples) for number in range(TABS)]
            try:
                work()
            finally:
                done.set()
            for tab in tabs:
                tab.result()
        return statistics.quantiles(samples, n=20)[-1]

    pages = _pages(large).values()
    idle = statistics.quantiles([fetch(*page) for _ in range(20) for page in pages], n=20)[-1]
    busy = percentile_during(lambda: [contend(large.installation, "hookwatch", "full") for _ in range(3)])
    locked = large.installation.processes[-1].output.count("locked")
    measured = f"{busy:.0f} ms, {busy / idle:.1f}× the idle {idle:.0f} ms; {locked} locked"
    report(
        f"95th percentile during a full pass, {TABS} tabs",
        measured,
        "3×; none",
        busy <= 3 * idle and not locked,
    )


def _poll(large: Site, number: int, done: Event, samples: list[float]) -> None:
    """A tab asks for its status line and its page, and every page is timed whole."""
    pages = list(_pages(large).values())
    signed_in, url = pages[number % len(pages)]
    session = http()
    session.cookies.update(signed_in.cookies)
    time.sleep(POLL_SECONDS * number / TABS)
    while not done.is_set():
        fetch(session, f"{large.url}/sync/status")
        samples.append(fetch(session, url))
        done.wait(POLL_SECONDS)


def _first_load(large: Site) -> None:
    pages = _pages(large)

    def weight(name: str) -> int:
        session, url = pages[name]
        assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', session.get(url).text)
        return sum(
            len(session.get(each, stream=True).raw.read())
            for each in [url, *(large.url + path for path in assets)]
        )

    heaviest = max(map(weight, pages))
    report("The heaviest first page load, as sent", f"{heaviest / 1000:.0f} kB", "150 kB", heaviest < 150_000)


def on_postgresql(folder: Path) -> None:
    with Postgres() as postgres, ExitStack() as stack:
        sites = []
        for shape in (A_TENTH, A_MILLION):
            name = f"rows{shape.rows}"
            where = {"HOOKWATCH_DATABASE_URL": postgres.create(name), "HOOKWATCH_SECRET_KEY": PG_KEY}
            sites.append(stack.enter_context(served(shape, synced(folder / name, shape, **where))))
            postgres.execute("VACUUM ANALYZE", name)  # What autovacuum does within a minute or so.
        compare("PostgreSQL, 100,000 and 1,000,000 rows", {each: paths(each) for each in sites}, rounds=11)


def _pages(site: Site) -> dict[str, Target]:
    return {name: (site.session, site.url + path) for name, path in paths(site).items()}
