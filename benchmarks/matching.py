"""How many of an outage's events are identified, and how many wrongly, against the simulator, which knows the truth.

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
from typing import NamedTuple

import click
import sqlalchemy as sa
from werkzeug.serving import make_server

from dashboard.app import create_app
from dashboard.core import clock
from dashboard.core.database import batches, db
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.events import confirming
from dashboard.mirror.events.matching import outcomes, updating
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching.values import ArrivalStatus, Strength
from dashboard.mirror.events.models import Event
from dashboard.mirror.sync.actions import sync_everything
from dashboard.operations.capture import actions
from dashboard.settings import Settings
from dashboard.simulator import Delivery, SimClock, Simulator

DELIVERED, DEAD_LETTER = 2, 4
HEALTHY = 50
"""Events that the app gets before the outage, and again after it, so that the outage has two edges."""


@dataclass(frozen=True)
class Scenario:
    name: str
    mean_gap: float
    """Seconds between bursts."""
    largest_burst: int = 1
    gapless: bool = False
    """The gaps stay within half of their mean."""
    length: int = 1
    """Of the outage, as a multiple of `--events`."""
    failing: float = 1
    capture_loss: float = 0
    fan_out_micros: tuple[int, int] = (1000, 4000)


BURSTS = Scenario("Bursts of 1 to 40, 2 ms apart", 60, largest_burst=40)
GAPLESS = Scenario("Gapless, one a second", 1, gapless=True)
SCENARIOS = [
    Scenario("One a minute", 60),
    Scenario("One every 5 s", 5),
    Scenario("Bursts of 1 to 3, 2 ms apart", 60, largest_burst=3),
    BURSTS,
    GAPLESS,
    Scenario("Gapless, ten a second", 0.1, gapless=True, length=6),
    Scenario("Bursts of 1 to 3; half of the deliveries fail", 60, largest_burst=3, failing=0.5),
    Scenario("Bursts of 1 to 3; capture loses 20%", 60, largest_burst=3, capture_loss=0.2),
    Scenario("One every 5 s; endpoints up to 1.9 s apart", 5, fan_out_micros=(0, 1_900_000)),
    Scenario("One every 5 s; endpoints up to 10 s apart", 5, fan_out_micros=(0, 10_000_000)),
]


class Score(NamedTuple):
    missed: int
    identified: int
    """The missed events that Hookwatch knows to be missed."""
    strengths: Counter[Strength]
    wrong: int
    """Dead letters whose match lacks their own event, and events whose known outcome is not the true one."""
    nearest_wrong: int
    """For comparison: dead letters whose closest candidate is not their own."""


@contextmanager
def capturing(sim: Simulator) -> Iterator[None]:
    """The real app, receiving the simulator's deliveries over HTTP, on the simulator's clock."""
    ish, real_clock, clock.source = sim.ishtaran, clock.source, sim.clock.now
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        settings = Settings(
            data_dir=Path(folder),
            capture_url=f"http://127.0.0.1:{listener.getsockname()[1]}",
            requests_per_second=10_000,
            replay_hosts="127.0.0.1",
            ishtaran_base_url=sim.url,
            ishtaran_organization_id=ish.organization_id,
            ishtaran_email=ish.email,
            ishtaran_password=ish.password,
        )
        app = create_app(settings)
        server = make_server("127.0.0.1", 0, app, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with app.app_context():
                actions.turn_on(connections.live()[0], [], "benchmark")
                yield
                db.engine.dispose()
        finally:
            server.shutdown()
            server.server_close()
            clock.source = real_clock


def play(sim: Simulator, scenario: Scenario, events: int, failing: float, rng: Random) -> list[Delivery]:
    """Returns the app's deliveries, of which the share `failing` become dead letters."""
    sent: list[Delivery] = []
    while len(sent) < events:
        sim.advance(scenario.mean_gap * (rng.uniform(0.5, 1.5) if scenario.gapless else rng.expovariate(1)))
        for _ in range(rng.randint(1, scenario.largest_burst)):
            to_app, to_capture = sim.ishtaran.emit()
            to_app.status = DEAD_LETTER if rng.random() < failing else DELIVERED
            if rng.random() < scenario.capture_loss:
                to_capture.status = DEAD_LETTER
            sent.append(to_app)
            sim.advance(0.002)
    return sent


def grade(sent: list[Delivery]) -> Score:
    [endpoint] = endpoints.list_app_endpoints(None)
    events = {row.id: row for row in db.session.execute(sa.select(Event.id, Event.body, Event.occurred_at))}
    dead = {each.id: each.event.body for each in sent if each.event and each.status == DEAD_LETTER}
    missed, strengths = set(dead.values()), Counter[Strength]()
    identified = wrong = nearest_wrong = 0
    for batch in batches(events):
        for key, known in outcomes.of_events(endpoint, batch).items():
            truth = ArrivalStatus.MISSED if events[key].body in missed else ArrivalStatus.ARRIVED
            identified += known.arrival is truth is ArrivalStatus.MISSED
            wrong += known.arrival not in (truth, ArrivalStatus.UNCERTAIN, ArrivalStatus.NO_DELIVERY)
    for provider_id, body in dead.items():
        [delivery] = deliveries.with_id(provider_id, None)
        found = matches.candidates([delivery.id])[delivery.id]
        near = sorted(
            (abs(events[key].occurred_at - delivery.created_at), events[key].body) for key in found.event_ids
        )
        bodies = [each for _distance, each in near]
        strengths[found.match.strength] += 1
        wrong += found.complete and body not in bodies
        nearest_wrong += bool(bodies) and bodies[0] != body
    return Score(len(dead), identified, strengths, wrong, nearest_wrong)


def measure(scenario: Scenario, events: int, seed: int) -> Score:
    rng = Random(seed)
    with Simulator(seed, SimClock(speed=0), auto=False, record=False) as sim:
        sim.ishtaran.add_endpoint()
        sim.ishtaran.fan_out_micros = scenario.fan_out_micros
        with capturing(sim):
            phases = [(HEALTHY, 0.0), (events * scenario.length, scenario.failing), (HEALTHY, 0.0)]
            sent = [each for count, failing in phases for each in play(sim, scenario, count, failing, rng)]
            sim.advance(60)
            sync_everything(connections.live()[0])
            confirming.confirm_all()
            updating.update_all()
            return grade(sent)


@click.command()
@click.option("--events", default=1000, show_default=True, help="In each scenario's outage.")
@click.option("--seed", default=1, show_default=True)
def main(events: int, seed: int) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    click.echo("| Traffic | Missed | Identified | `unique` | `group` | `none` | Wrong | Nearest wrong |")
    click.echo("|---|--:|--:|--:|--:|--:|--:|--:|")
    for scenario in SCENARIOS:
        score = measure(scenario, events, seed)
        strengths = (score.strengths[each] for each in (Strength.UNIQUE, Strength.GROUP, Strength.NONE))
        counts = " | ".join(f"{each:,}" for each in (*strengths, score.wrong, score.nearest_wrong))
        click.echo(
            f"| {scenario.name} | {score.missed:,} | {score.identified / score.missed:.1%} | {counts} |"
        )


if __name__ == "__main__":
    main()
