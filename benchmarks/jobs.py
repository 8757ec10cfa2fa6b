"""How soon a job starts, whether it keeps its pace, and what a large one costs the capture receiver."""

import sqlite3
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import requests
from bs4 import BeautifulSoup

from benchmarks.history import Provider, Shape, plant, provider_with
from benchmarks.stage import PASSWORD, install, report, sign_in
from dashboard.app import create_app
from dashboard.core.encryption import unseal
from dashboard.entrypoints.worker import TICK_SECONDS
from dashboard.maintenance import storage
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events.models import HOOKS_PATH
from dashboard.operations.capture import actions as captures
from dashboard.settings import load
from dashboard.simulator import Simulator
from dashboard.simulator.signing import sign_ishtaran
from tests.support.processes import Installation, http
from tests.support.waiting import wait_until

ROUNDS = 5
EVERYTHING = {"filter": {"state": "open"}}
PATIENCE_SECONDS = 600
CAPTURES_A_SECOND = 20

Start = Callable[[], int]
"""Starts a job, and returns its id."""


@dataclass
class Site:
    """`hookwatch serve` with its worker, at default settings."""

    installation: Installation
    url: str
    api: requests.Session

    def post(self, path: str, body: object = None) -> dict[str, Any]:
        reply = self.api.post(f"{self.url}/api/v1{path}", json=body)
        assert reply.ok, reply.text
        return dict(reply.json())

    def query(self, statement: str, *values: object) -> list[Any]:
        """Asking the API instead would add to the load that is measured."""
        with closing(sqlite3.connect(self.installation.folder / "hookwatch.db")) as database:
            return [row[0] for row in database.execute(statement, values)]

    def sends(self, job_id: int) -> list[float]:
        """When the provider accepted each redelivery."""
        accepted = (
            "SELECT finished_at / 1e6 FROM operations WHERE state = 'succeeded' AND job_id = ? ORDER BY 1"
        )
        return self.query(accepted, job_id)

    def cancel(self, job_id: int) -> None:
        self.post(f"/redeliveries/{job_id}/cancel")
        ended = partial(self.query, "SELECT id FROM jobs WHERE id = ? AND finished_at IS NOT NULL", job_id)
        wait_until(ended, PATIENCE_SECONDS)


def start(folder: Path, sizes: tuple[int, int] = (1000, 100_000)) -> None:
    ways = {"from its preview": _from_preview, "through the API, choosing included": _by_api}
    waits = {}
    for size in sizes:
        with provider_with(_outage(size)) as provider, _site(folder / str(size), provider) as site:
            for name, way in ways.items():
                waits[name, size] = statistics.mean(_first_send(site, way, turn) for turn in range(ROUNDS))
    for name in ways:
        small, large = (waits[name, size] for size in sizes)
        measured = f"{large:.2f} s, {large / small:.2f}× a job of {sizes[0]:,} ({small:.2f} s)"
        report(f"To the first send of a job of {sizes[1]:,}, {name}", measured, "3×", large <= 3 * small)


def pace(folder: Path, seconds: float = 30) -> None:
    cases = {"one endpoint": (1, 5), "100 endpoints": (100, 5), "one endpoint, near the budget": (1, 9)}
    for number, (name, (endpoints, asked)) in enumerate(cases.items()):
        with Simulator(record=False) as sim:
            provider = plant(sim, Shape(2000, endpoints=1, dead_share=1, retrying=0))
            for other in range(1, endpoints):
                sim.ishtaran.add_endpoint(f"https://app{other}.example.com/hooks")
            with _site(folder / str(number), provider) as site:
                job_id = site.post("/redeliveries", EVERYTHING | {"perSecond": asked})["id"]
                wait_until(lambda job_id=job_id, site=site: len(site.sends(job_id)) > 1)
                time.sleep(seconds)
                _canary, *sends = site.sends(job_id)
                achieved = (len(sends) - 1) / (time.time() - sends[0])
        measured = f"{achieved:.2f} a second of {asked} asked, {achieved / asked:.0%}"
        report(f"A job's pace, with {name}", measured, "95%", achieved >= 0.95 * asked)


def beside_capture(folder: Path, size: int = 400_000) -> None:
    with provider_with(_outage(size)) as provider, _site(folder / "site", provider) as site:
        send, jobs = _capture_sender(site), {}

        def start_job() -> None:
            jobs["redelivery"] = job_id = site.post("/redeliveries", EVERYTHING)["id"]
            wait_until(lambda: site.sends(job_id), PATIENCE_SECONDS)
            time.sleep(10)  # It goes on queueing the rest.

        steps: dict[str, Callable[[], object]] = {
            "a job's start": start_job,
            "its cancelling": lambda: site.cancel(jobs["redelivery"]),
            "a preview and its deletion": lambda: site.installation.run(
                "redeliver", "--all", "--dry-run"
            ).check_returncode(),
            "a dismissal": lambda: jobs.update(
                dismissal=site.post("/dismissals", EVERYTHING | {"reason": "Old"})["id"]
            ),
            "its undoing": lambda: site.post(f"/dismissals/{jobs['dismissal']}/undo"),
        }
        idle = _slowest_during(lambda: time.sleep(10), send)
        for name, step in steps.items():
            started = time.monotonic()
            slowest = _slowest_during(step, send)
            measured = (
                f"{slowest:.2f} s, {slowest / idle:.1f}× the slowest with no job;"
                f" the work took {time.monotonic() - started:.0f} s"
            )
            report(f"The slowest capture during {name}, of {size:,}", measured, "0.5 s", slowest < 0.5)


def _outage(size: int) -> Shape:
    return Shape(size, dead_share=1, retrying=0)


@contextmanager
def _site(folder: Path, provider: Provider) -> Iterator[Site]:
    with install(folder, provider, HOOKWATCH_DATA_DIR=str(folder)) as installation:
        assert installation.start("sync").popen.wait() == 0
        installation.run(
            "user", "add", "bench@example.com", "--role", "operator", "--password-stdin", stdin=PASSWORD
        )
        api = http()
        token = installation.run("token", "create", "bench", "--role", "operator").stdout.strip()
        api.headers["Authorization"] = f"Bearer {token}"
        site = Site(installation, installation.start("serve", "--port", "0").url, api)
        # The worker has started, and has worked out the incidents of the import.
        wait_until(lambda: site.query("SELECT 1 FROM sync_tracks WHERE kind = 'quick' AND completed_at"))
        wait_until(lambda: not site.query("SELECT 1 FROM changed_slots LIMIT 1"), PATIENCE_SECONDS)
        yield site


def _first_send(site: Site, way: Callable[[Site], Start], turn: int) -> float:
    start_job = way(site)
    time.sleep((turn / ROUNDS * TICK_SECONDS - time.time()) % TICK_SECONDS)  # Spread over the worker's tick.
    started_at, job_id = time.time(), start_job()
    sent_at: float = wait_until(lambda: site.sends(job_id), PATIENCE_SECONDS)[0]
    site.cancel(job_id)
    return sent_at - started_at


def _by_api(site: Site) -> Start:
    return lambda: int(site.post("/redeliveries", EVERYTHING)["id"])


def _from_preview(site: Site) -> Start:
    browser = sign_in(site.url)
    token = _fields(browser.get(f"{site.url}/jobs/paste"), "main form")["csrf_token"]
    preview = browser.post(
        f"{site.url}/jobs/matching?state=open", {"purpose": "redeliver", "csrf_token": token}
    )
    form = _fields(preview, "form[action$='/start']")

    def start_job() -> int:
        assert browser.post(f"{preview.url}/start", form, allow_redirects=False).is_redirect
        return int(preview.url.rpartition("/")[2])

    return start_job


def _fields(page: requests.Response, form: str) -> dict[str, Any]:
    inputs = BeautifulSoup(page.text, "html.parser").select(f"{form} input[name][value]")
    return {str(each["name"]): each["value"] for each in inputs}


def _capture_sender(site: Site) -> Callable[[], None]:
    environment = site.installation.environment | {"HOOKWATCH_CAPTURE_URL": site.url}
    app = create_app(load(environment, site.installation.folder / ".env"))
    with app.app_context():
        capture = captures.turn_on(connections.live()[0], [], "benchmark")
        assert capture.secret
        url, secret = f"{site.url}{HOOKS_PATH}/{capture.token}", unseal(capture.secret)
    storage.close(app)
    session, rng = http(), Random(1)

    def send() -> None:
        delivery_id = str(uuid.UUID(int=rng.getrandbits(128)))
        message = sign_ishtaran(
            secret, int(time.time()), b'{"DepositId": "%b"}' % delivery_id.encode(), delivery_id
        )
        assert session.post(url, data=message.body, headers=dict(message.headers)).status_code == 200

    return send


def _slowest_during(work: Callable[[], object], send: Callable[[], None]) -> float:
    waits = []
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            started = time.monotonic()
            send()
            waits.append(time.monotonic() - started)
            time.sleep(max(1 / CAPTURES_A_SECOND - waits[-1], 0))
        working.result()
    return max(waits)
