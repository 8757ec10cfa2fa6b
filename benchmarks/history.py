"""A simulated provider with a long history, in a process of its own so that it is not what gets measured."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from random import Random

from dashboard.simulator import SimClock, Simulator
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS
from dashboard.simulator.ishtaran.deliveries import Status
from dashboard.simulator.ishtaran.retries import nominal_age

ROWS_A_DAY = 11_000
OUTAGE = timedelta(hours=15)
"""Deliveries are retried for about a third of this."""
ERRORS = (
    "Response status code does not indicate success: 503 (Service Unavailable).",
    "The request was canceled due to the configured HttpClient.Timeout of 10 seconds elapsing.",
    "Connection refused (shop.example.com:443)",
    "O endpoint respondeu com HTTP 500. Falha ao processar a requisição {number}.",
)
RARE_TYPE = "withdrawal.requires_reconciliation"
COMMON_TYPE = "deposit.confirmed"


@dataclass(frozen=True)
class Shape:
    """Rows come at a steady rate, so a longer history reaches further back. Every dead letter stays owed."""

    rows: int
    endpoints: int = 4
    dead_share: float = 0.02
    retrying: int = 200
    outage: int = 0
    """How many more events the first endpoint has missed in its last hours. Two thirds of them are dead."""


@dataclass(frozen=True)
class Provider:
    environment: dict[str, str]
    endpoint_ids: list[str]
    delivery_id: str


@contextmanager
def provider_with(shape: Shape) -> Iterator[Provider]:
    command = [sys.executable, "-m", "benchmarks.history", json.dumps(asdict(shape))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield Provider(**json.loads(process.stdout.readline()))


def plant(sim: Simulator, shape: Shape) -> Provider:
    ish, rng, now = sim.ishtaran, Random(1), sim.clock.now()
    endpoints = [
        ish.add_endpoint(f"https://app{number}.example.com/hooks") for number in range(shape.endpoints)
    ]
    weights = [0.02 if name == RARE_TYPE else 4 if name == COMMON_TYPE else 1 for name in EVENT_FIELDS]
    finished, dead = shape.rows - shape.retrying, []
    for number, event_type in enumerate(rng.choices(list(EVENT_FIELDS), weights, k=shape.rows)):
        endpoint, error = rng.choice(endpoints), rng.choice(ERRORS).format(number=number)
        created_at = now - timedelta(days=(finished - number) / ROWS_A_DAY)
        if shape.outage and created_at > now - OUTAGE:
            endpoint = rng.choice(endpoints[1:])
        if number >= finished:
            ish.add_delivery(endpoints[0], event_type, Status.RETRYING, rng.randint(1, 9), error)
        elif rng.random() < shape.dead_share:
            dead.append(
                ish.add_delivery(endpoint, event_type, Status.DEAD_LETTER, None, error, created_at).id
            )
        else:
            ish.add_delivery(endpoint, event_type, Status.DELIVERED, created_at=created_at)
    for number in range(shape.outage):
        left, error = 1 - number / shape.outage, rng.choice(ERRORS).format(number=number)
        status, attempts = (Status.DEAD_LETTER, None) if 3 * number < 2 * shape.outage else _retrying(left)
        [event_type], at = rng.choices(list(EVENT_FIELDS), weights), now - left * OUTAGE
        dead.append(ish.add_delivery(endpoints[0], event_type, status, attempts, error, at).id)
    environment = {
        "ISHTARAN_BASE_URL": sim.url,
        "ISHTARAN_ORGANIZATION_ID": ish.organization_id,
        "ISHTARAN_EMAIL": ish.email,
        "ISHTARAN_PASSWORD": ish.password,
    }
    return Provider(environment, [endpoint.id for endpoint in endpoints], dead[len(dead) // 2])


def _retrying(left: float) -> tuple[Status, int]:
    """For an event with that share of the outage after it."""
    return Status.RETRYING, max(n for n in range(1, 10) if nominal_age(n) <= left * OUTAGE)


if __name__ == "__main__":
    with Simulator(clock=SimClock(), auto=False, record=False) as simulator:
        print(json.dumps(asdict(plant(simulator, Shape(**json.loads(sys.argv[1]))))), flush=True)
        sys.stdin.read()
