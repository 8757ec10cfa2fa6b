"""Whether incidents, payments and reports slow down as the history grows."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import sqlalchemy as sa

from benchmarks.history import ROWS_A_DAY
from benchmarks.matching import capturing
from benchmarks.multiplying import multiply
from benchmarks.stage import Target, medians, report, serving, sign_in
from dashboard import settings
from dashboard.core.database import db
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events import confirming
from dashboard.mirror.events.matching import updating
from dashboard.mirror.events.models import Event, Standing
from dashboard.mirror.payments import actions as payments
from dashboard.mirror.sync.actions import sync_everything
from dashboard.monitoring.incidents import periodic_tasks as incidents
from dashboard.monitoring.incidents.models import Incident
from dashboard.simulator import SimClock, Simulator
from dashboard.simulator.ishtaran.deliveries import Endpoint, Status
from tests.support.processes import Installation

ENDPOINTS = 4
SYNCED_ROWS = 100_000
"""A longer history is this one, multiplied."""
OUTAGE_EVERY, OUTAGE_ROWS = 1500, 150
"""In the history's rows. A hundred thousand then hold enough incidents to fill a page of their list."""
CAPTURED_SHARE = 0.01
MEASURED_OUTAGE = 200
"""The events of the incident whose page is timed."""
EVENT_GAP = timedelta(seconds=10)


def at_a_million(folder: Path, rows: int = 1_000_000) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with ExitStack() as stack:
        sites = {size: stack.enter_context(_site(folder / str(size), size)) for size in (rows // 10, rows)}
        times = medians({(size, name): page for size, pages in sites.items() for name, page in pages.items()})
    for name in sites[rows]:
        growth = times[rows, name] / times[rows // 10, name]
        measured = f"{times[rows, name]:.1f} ms, {growth:.2f}× its time at {rows // 10:,}"
        report(f"{name}, {rows:,} rows", measured, "1.5×", growth <= 1.5)


@contextmanager
def _site(folder: Path, rows: int) -> Iterator[dict[str, Target]]:
    folder.mkdir()
    installation = Installation(folder)
    installation.environment["HOOKWATCH_DATA_DIR"] = str(folder / "data")
    paths = _build(folder / "data", rows)
    with serving(installation) as url:
        session = sign_in(url)
        yield {name: (session, url + path) for name, path in paths.items()}


def _build(data_dir: Path, rows: int) -> dict[str, str]:
    """Hookwatch gets the history by a real sync, and its last events through capture. Returns the pages' paths."""
    events = int(rows * CAPTURED_SHARE) + MEASURED_OUTAGE
    times = max(rows // SYNCED_ROWS, 1)
    start = datetime.now(UTC) - events * EVENT_GAP - timedelta(hours=1)
    with Simulator(clock=SimClock(start, speed=0), auto=False, record=False) as sim:
        apps = [sim.ishtaran.add_endpoint(f"https://app{n}.example.com/hooks") for n in range(ENDPOINTS)]
        _plant_history(sim, apps, (rows - events * (ENDPOINTS + 1)) // times)
        with capturing(sim):
            payment_id = _play_traffic(sim, events)
            _catch_up()
            incident = db.session.scalars(sa.select(Incident).order_by(Incident.started_at.desc())).first()
            assert incident
            assert incident.counts.unresolved == MEASURED_OUTAGE
            paths = {
                "Incidents": "/incidents",
                "An incident": f"/incidents/{incident.id}",
                "A payment": f"/payments/{payment_id}",
                "A report": f"/reports/{start - timedelta(hours=12):%Y-%m}",
            }
            db.session.close()
            db.engine.dispose()
            shutil.copytree(settings.current().data_dir, data_dir, dirs_exist_ok=True)
    multiply(data_dir / "hookwatch.db", times, before=start)
    return paths


def _plant_history(sim: Simulator, apps: list[Endpoint], rows: int) -> None:
    """The endpoints take turns to have an outage, of which half dies and half arrives late."""
    rng, end = Random(1), sim.clock.now()
    for number in range(rows):
        endpoint, at = rng.choice(apps), end - timedelta(days=(rows - number) / ROWS_A_DAY)
        turn, step = divmod(number, OUTAGE_EVERY)
        if step >= OUTAGE_ROWS or endpoint is not apps[turn % ENDPOINTS]:
            delivery = sim.ishtaran.add_delivery(endpoint, status=Status.DELIVERED, created_at=at)
            delivery.last_attempt_at = at + timedelta(seconds=rng.lognormvariate(-1.5, 0.7))
        elif step < OUTAGE_ROWS / 2:
            sim.ishtaran.add_delivery(endpoint, status=Status.DEAD_LETTER, created_at=at)
        else:
            sim.ishtaran.add_delivery(endpoint, status=Status.DELIVERED, attempt_count=6, created_at=at)


def _play_traffic(sim: Simulator, events: int) -> str:
    """The first endpoint misses a run of events in the middle. Returns the id of a payment among them."""
    first_missed, payment_id = (events - MEASURED_OUTAGE) // 2, ""
    for number in range(events):
        sim.advance(EVENT_GAP.total_seconds())
        missed = sim.ishtaran.emit()[0]
        if first_missed <= number < first_missed + MEASURED_OUTAGE and missed.event:
            missed.status, missed.attempt_count = Status.DEAD_LETTER, 10
            missed.last_attempt_at = missed.created_at
            payment_id = str(missed.event.payload["SettlementId"])
    sim.advance(1800)
    return payment_id


def _catch_up() -> None:
    """What the worker would do."""
    assert not [done.error for done in sync_everything(connections.live()[0]) if done.error]
    while db.session.scalar(
        sa.select(sa.exists().where(~Event.has_facts | (Event.standing == Standing.UNCHECKED)))
    ):
        confirming.confirm_all()
        payments.read_new_events()
    updating.update_all()
    incidents.run_all()
