"""How often the inferred payload of a dead letter is wrong, against the simulator, which knows the truth.

Run it as `python -m benchmarks.matching`. Every event has one type, which is the hardest case.
"""

import logging
import socket
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import click
from werkzeug.serving import make_server

from dashboard.app import create_app
from dashboard.core import clock
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.events import confirming, matching
from dashboard.mirror.sync.actions import sync_everything
from dashboard.operations.capture import actions
from dashboard.settings import Settings
from dashboard.simulator import Delivery, SimClock, Simulator


@dataclass(frozen=True)
class Scenario:
    name: str
    mean_gap: float
    """Seconds between bursts."""
    largest_burst: int = 1
    capture_loss: float = 0
    fan_out_micros: tuple[int, int] = (1000, 4000)


SCENARIOS = [
    Scenario("One a minute", 60),
    Scenario("One every 5 s", 5),
    Scenario("Bursts of 1 to 3, 2 ms apart", 60, largest_burst=3),
    Scenario("Bursts of 1 to 40, 2 ms apart", 60, largest_burst=40),
    Scenario("Bursts of 1 to 3; capture loses 20%", 60, largest_burst=3, capture_loss=0.2),
    Scenario("One every 5 s; endpoints up to 1.9 s apart", 5, fan_out_micros=(0, 1_900_000)),
    Scenario("One every 5 s; endpoints up to 10 s apart", 5, fan_out_micros=(0, 10_000_000)),
]


@contextmanager
def capturing(sim: Simulator) -> Iterator[None]:
    """The real app, receiving the simulator's deliveries over HTTP, on the simulator's clock."""
    ish, clock.source = sim.ishtaran, sim.clock.now
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        settings = Settings(
            data_dir=Path(folder),
            capture_url=f"http://127.0.0.1:{listener.getsockname()[1]}",
            requests_per_second=10_000,
            ishtaran_base_url=sim.url,
            ishtaran_organization_id=ish.organization_id,
            ishtaran_email=ish.email,
            ishtaran_password=ish.password,
        )
        app = create_app(settings)
        server = make_server("127.0.0.1", 0, app, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with app.app_context():
            actions.turn_on(connections.live()[0], [], "benchmark")
            yield
        server.shutdown()


def play(sim: Simulator, scenario: Scenario, events: int, rng: Random) -> list[Delivery]:
    """Returns the app's deliveries, which all become dead letters."""
    sim.ishtaran.fan_out_micros = scenario.fan_out_micros
    dead: list[Delivery] = []
    while len(dead) < events:
        sim.advance(rng.expovariate(1 / scenario.mean_gap))
        for _ in range(rng.randint(1, scenario.largest_burst)):
            to_app, to_capture = sim.ishtaran.emit()
            to_app.status = 4
            if rng.random() < scenario.capture_loss:
                to_capture.status = 4
            dead.append(to_app)
            sim.advance(0.002)
    sim.advance(60)
    return dead


def grade(truth: Delivery) -> list[str]:
    """Hookwatch's answer, and for comparison that of picking the candidate nearest in time."""
    assert truth.event
    [delivery] = deliveries.with_id(truth.id, None)
    match = matching.payload_of(delivery)
    nearest = min(
        match.candidates, key=lambda each: abs(each.occurred_at - delivery.created_at), default=None
    )
    ours = "no pick" if match.event is None else "right" if match.event.body == truth.event.body else "wrong"
    return [ours, *(["nearest wrong"] if nearest and nearest.body != truth.event.body else [])]


@click.command()
@click.option("--events", default=1000, show_default=True, help="For each scenario.")
@click.option("--seed", default=1, show_default=True)
def main(events: int, seed: int) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    click.echo("| Traffic | Dead letters | Right | No pick | Wrong | Wrong if the nearest were picked |")
    click.echo("|---|--:|--:|--:|--:|--:|")
    for scenario in SCENARIOS:
        with Simulator(seed, SimClock(speed=0), auto=False, record=False) as sim:
            sim.ishtaran.add_endpoint()
            with capturing(sim):
                dead = play(sim, scenario, events, Random(seed))
                sync_everything(connections.live()[0])
                confirming.confirm_all()
                grades = Counter(word for truth in dead for word in grade(truth))
        counts = [len(dead), *(grades[word] for word in ("right", "no pick", "wrong", "nearest wrong"))]
        click.echo(f"| {scenario.name} | {' | '.join(f'{each:,}' for each in counts)} |")


if __name__ == "__main__":
    main()
