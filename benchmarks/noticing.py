"""How long a new failure goes unseen among many endpoints: a real worker, at its default settings, in real time."""

import sqlite3
import statistics
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path
from random import Random

from benchmarks.history import Shape, plant
from benchmarks.stage import install, report
from dashboard.simulator import SimClock, Simulator
from dashboard.simulator.ishtaran.deliveries import Status

ENDPOINTS = 100
WARM_UP_SECONDS = 20
FAILING_SECONDS = 50
STEP_SECONDS = 0.2
"""Between two failures, and between two looks at the database."""
PATIENCE_SECONDS = 180
TARGET_SECONDS = 30


def among_many_endpoints(folder: Path) -> None:
    """The download budget is tiny, as if the histories were long, so no full pass helps the quick ones."""
    database = folder / "data/hookwatch.db"
    with Simulator(clock=SimClock(), auto=False) as sim:
        provider = plant(sim, Shape(2000, endpoints=ENDPOINTS, retrying=0))
        settings = {"HOOKWATCH_DATA_DIR": str(database.parent), "HOOKWATCH_DOWNLOAD_GB_PER_DAY": "0.001"}
        with install(folder / "noticing", provider, **settings) as ours:
            ours.run("sync").check_returncode()
            ours.start("worker")
            time.sleep(WARM_UP_SECONDS)
            started, calls = time.monotonic(), len(sim.calls)
            with closing(sqlite3.connect(database)) as connection:
                delays = _delays(sim, provider.endpoint_ids, connection)
            rate = (len(sim.calls) - calls) / (time.monotonic() - started)
    measured = (
        f"at most {max(delays):.0f} s, median {statistics.median(delays):.0f} s; {rate:.1f} requests a second"
    )
    work = f"Seeing a new failure, {ENDPOINTS} endpoints"
    report(work, measured, f"{TARGET_SECONDS} s", max(delays) <= TARGET_SECONDS)


def _delays(sim: Simulator, endpoint_ids: list[str], database: sqlite3.Connection) -> list[float]:
    """The seconds from each failure until it is stored. One that never is counts as the time that was waited."""
    endpoints = cycle(Random(1).sample(endpoint_ids, len(endpoint_ids)))
    started, unseen, delays = time.monotonic(), dict[str, float](), []
    while (now := time.monotonic() - started) < FAILING_SECONDS or (unseen and now < PATIENCE_SECONDS):
        if now < FAILING_SECONDS:
            endpoint = sim.ishtaran.endpoint(next(endpoints))
            unseen[sim.ishtaran.add_delivery(endpoint, status=Status.RETRYING).id] = now
        stored = database.execute("SELECT provider_id FROM deliveries WHERE status = 'retrying'").fetchall()
        delays += [now - unseen.pop(key) for (key,) in stored if key in unseen]
        time.sleep(STEP_SECONDS)
    return delays + [now - failed_at for failed_at in unseen.values()]
