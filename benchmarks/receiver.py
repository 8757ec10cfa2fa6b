"""How fast the capture receiver commits on each database, and whether `kill -9` loses an event that it acknowledged.

The server, its worker, the database and this sender share the machine.
"""

import os
import signal
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import sqlalchemy as sa

from benchmarks.stage import report
from dashboard.app import create_app
from dashboard.core.database import db
from dashboard.maintenance import storage
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events.models import Event
from dashboard.operations.capture import actions
from dashboard.settings import load
from dashboard.simulator import Simulator
from dashboard.simulator.signing import sign_ishtaran
from tests.support.postgres import Postgres

SENDERS = 16
RATE = 300


class Load:
    """Sends the simulator's events on a fixed schedule, so that a slow answer counts against those behind it."""

    def __init__(self, sim: Simulator, rate: float | None) -> None:
        self.sim, self.rate = sim, rate
        self.endpoint = sim.ishtaran.endpoints()[0]
        self.url = urlsplit(self.endpoint.url)
        self.numbers = count()
        self.acknowledged: dict[str, bytes] = {}
        self.latencies: list[float] = []
        self.answers: Counter[int | str] = Counter()
        self.lock = threading.Lock()

    def run(self, seconds: float) -> None:
        self.start = time.monotonic()
        with ThreadPoolExecutor(SENDERS) as pool:
            list(pool.map(self._keep_sending, [self.start + seconds] * SENDERS))
        self.achieved = len(self.acknowledged) / (time.monotonic() - self.start)

    def _keep_sending(self, end: float) -> None:
        with closing(HTTPConnection(self.url.netloc, timeout=60)) as link:
            while (
                due := self.start + next(self.numbers) / self.rate if self.rate else time.monotonic()
            ) < end:
                time.sleep(max(0, due - time.monotonic()))
                try:
                    self._send(link, due)
                except (OSError, HTTPException):
                    with self.lock:
                        self.answers["no answer"] += 1
                    return

    def _send(self, link: HTTPConnection, due: float) -> None:
        [delivery] = self.sim.ishtaran.emit()
        assert delivery.event
        delivery.status = 1
        message = sign_ishtaran(self.endpoint.secret, int(time.time()), delivery.event.body, delivery.id)
        link.request("POST", self.url.path, message.body, dict(message.headers))
        reply = link.getresponse()
        reply.read()
        with self.lock:
            self.answers[reply.status] += 1
            self.latencies.append(time.monotonic() - due)
            if reply.status == 200:
                delivery.status, self.acknowledged[delivery.id] = 2, message.body

    @property
    def slowest_percent(self) -> float:
        """The 99th percentile, in milliseconds."""
        return statistics.quantiles(self.latencies, n=100)[98] * 1000

    def summary(self) -> str:
        return (
            f"{self.achieved:,.0f} a second; median {statistics.median(self.latencies) * 1000:.1f} ms,"
            f" 99th percentile {self.slowest_percent:.0f} ms"
        )


@contextmanager
def serving(environment: dict[str, str], port: int) -> Iterator[list[int]]:
    """Gives the ids of every process of `hookwatch serve`."""
    command = [sys.executable, "-m", "dashboard", "serve", "--port", str(port)]
    with subprocess.Popen(
        command, env=environment, cwd=environment["HOME"], stdout=subprocess.DEVNULL
    ) as server:
        try:
            children = Path(f"/proc/{server.pid}/task/{server.pid}/children")
            while len(children.read_text().split()) < 3:
                if server.poll() is not None:
                    raise RuntimeError("The server did not start.")
                time.sleep(0.1)
            time.sleep(3)  # The worker's start is not part of the load.
            yield [server.pid, *map(int, children.read_text().split())]
        finally:
            server.terminate()


def kill(pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def environment_for(sim: Simulator, folder: str, port: int, database_url: str | None) -> dict[str, str]:
    postgresql = {"HOOKWATCH_DATABASE_URL": database_url, "HOOKWATCH_SECRET_KEY": "only for this benchmark"}
    return {
        "HOME": folder,
        "PYTHONPATH": str(Path.cwd()),
        "HOOKWATCH_DATA_DIR": folder,
        "HOOKWATCH_CAPTURE_URL": f"http://127.0.0.1:{port}",
        "ISHTARAN_BASE_URL": sim.url,
        "ISHTARAN_ORGANIZATION_ID": sim.ishtaran.organization_id,
        "ISHTARAN_EMAIL": sim.ishtaran.email,
        "ISHTARAN_PASSWORD": sim.ishtaran.password,
    } | ({name: str(value) for name, value in postgresql.items()} if database_url else {})


def on_both_databases(folder: Path, seconds: float = 75) -> None:
    """A full pass comes after 60 s."""
    on_sqlite = _measure("SQLite", folder / "sqlite", None, seconds)
    with Postgres() as server:
        on_postgresql = _measure("PostgreSQL", folder / "postgresql", server.create("capture"), seconds)
    ratio = on_postgresql / on_sqlite
    report("Capture's 99th percentile on PostgreSQL", f"{ratio:.2f}× SQLite's", "3×", ratio <= 3)


def _measure(name: str, folder: Path, database_url: str | None, seconds: float) -> float:
    """Returns the 99th percentile at a steady rate."""
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Simulator(auto=False, record=False) as sim:
        environment = environment_for(sim, str(folder), port, database_url)
        app = create_app(load(environment, folder / ".env"))
        with app.app_context():
            actions.turn_on(connections.live()[0], [], "benchmark")
        storage.close(app)
        paced, flat_out, killed = Load(sim, RATE), Load(sim, None), Load(sim, None)
        with serving(environment, port) as pids:
            paced.run(seconds)
            flat_out.run(5)
            threading.Timer(2, kill, [pids]).start()
            killed.run(60)
        with app.app_context():
            stored = dict(db.session.execute(sa.select(Event.provider_id, Event.body)).all())
        storage.close(app)
    acknowledged = paced.acknowledged | flat_out.acknowledged | killed.acknowledged
    lost = sum(stored.get(delivery_id) != body for delivery_id, body in acknowledged.items())
    held = set(paced.answers) == {200} and paced.achieved >= RATE * 0.99
    report(f"Capture on {name}, offered {RATE} a second", paced.summary(), f"{RATE} a second", held)
    report(f"Capture on {name}, flat out", flat_out.summary())
    report(f"Capture on {name}, after `kill -9`", f"{lost} lost of {len(acknowledged):,}", "none", not lost)
    assert not lost, "An acknowledged event was lost, which is a fault and not a missed target."
    return paced.slowest_percent
