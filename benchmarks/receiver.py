"""How many events a second the capture receiver commits, and whether `kill -9` loses one that it acknowledged.

Run it as `python -m benchmarks.receiver`. The server, its worker and this sender share the machine.
"""

import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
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

import click
import sqlalchemy as sa

from dashboard.app import create_app
from dashboard.core.database import db
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events.models import Event, Standing
from dashboard.operations.capture import actions
from dashboard.settings import load
from dashboard.simulator import Simulator
from dashboard.simulator.signing import sign_ishtaran

SENDERS = 16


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

    def run(self, seconds: float) -> float:
        """Returns how long it took."""
        self.start = time.monotonic()
        with ThreadPoolExecutor(SENDERS) as pool:
            list(pool.map(self._keep_sending, [self.start + seconds] * SENDERS))
        return time.monotonic() - self.start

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

    def report(self, title: str, seconds: float) -> None:
        cuts = statistics.quantiles(self.latencies, n=100)
        click.echo(
            f"{title}: {len(self.acknowledged) / seconds:,.0f} events/s for {seconds:.1f} s;"
            f" median {cuts[49] * 1000:.1f} ms, 99th percentile {cuts[98] * 1000:.0f} ms; {dict(self.answers)}"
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
                    raise click.ClickException("The server did not start.")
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
        "HOOKWATCH_DATA_DIR": folder,
        "HOOKWATCH_CAPTURE_URL": f"http://127.0.0.1:{port}",
        "ISHTARAN_BASE_URL": sim.url,
        "ISHTARAN_ORGANIZATION_ID": sim.ishtaran.organization_id,
        "ISHTARAN_EMAIL": sim.ishtaran.email,
        "ISHTARAN_PASSWORD": sim.ishtaran.password,
    } | ({name: str(value) for name, value in postgresql.items()} if database_url else {})


@click.command()
@click.option("--rate", default=300.0, show_default=True, help="Events a second to hold.")
@click.option("--seconds", default=90.0, show_default=True, help="How long. A full pass comes every 60 s.")
@click.option(
    "--database-url", help="An empty PostgreSQL database. By default, SQLite in a temporary folder."
)
def main(rate: float, seconds: float, database_url: str | None) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, Simulator(auto=False, record=False) as sim:
        environment = environment_for(sim, folder, port, database_url)
        app = create_app(load(environment, Path(folder, ".env")))
        with app.app_context():
            actions.turn_on(connections.live()[0], [], "benchmark")
            db.engine.dispose()
        paced, flat_out, killed = Load(sim, rate), Load(sim, None), Load(sim, None)
        with serving(environment, port) as pids:
            paced.report(f"Offered {rate:g}/s", took := paced.run(seconds))
            flat_out.report("Flat out", flat_out.run(10))
            threading.Timer(2, kill, [pids]).start()
            killed.report("Until kill -9", killed.run(60))
        with app.app_context():
            stored = {row[0]: row[1] for row in db.session.execute(sa.select(Event.provider_id, Event.body))}
            confirmed = db.session.scalar(
                sa.select(sa.func.count()).where(Event.standing == Standing.CONFIRMED)
            )
    acknowledged = paced.acknowledged | flat_out.acknowledged | killed.acknowledged
    lost = sum(stored.get(delivery_id) != body for delivery_id, body in acknowledged.items())
    click.echo(
        f"Acknowledged {len(acknowledged):,}; stored {len(stored):,}; confirmed {confirmed:,}; lost {lost}."
    )
    if lost:
        raise click.ClickException("The receiver lost events that it had acknowledged.")
    if set(paced.answers) != {200} or len(paced.acknowledged) / took < rate * 0.99:
        raise click.ClickException(f"The receiver did not hold {rate:g} events a second.")


if __name__ == "__main__":
    main()
