"""Whether a replay costs more for each event as it grows, and whether the receiver gets each event exactly once."""

import logging
import time
from collections import Counter
from pathlib import Path
from random import Random

import sqlalchemy as sa

from benchmarks import matching
from benchmarks.stage import report
from dashboard.core.database import db
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.mirror.deliveries.models import Chain, ChainState
from dashboard.mirror.events import confirming
from dashboard.mirror.events.matching import updating
from dashboard.mirror.events.models import Event, Standing
from dashboard.mirror.sync.actions import sync_everything
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import runner
from dashboard.operations.recovery.replay import actions, planning, previews
from dashboard.simulator import SimClock, Simulator

ACTOR = "benchmark"


def as_it_grows(_folder: Path, sizes: tuple[int, int] = (1000, 50_000)) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    small, large = map(_measure, sizes)
    for name, seconds in large.items():
        growth = seconds / sizes[1] / (small[name] / sizes[0])
        measured = f"{seconds:.1f} s; for each event, {growth:.2f}× a replay of {sizes[0]:,}"
        report(f"{name} a replay of {sizes[1]:,}", measured)


def _measure(events: int) -> dict[str, float]:
    """The seconds that each step takes, for an outage of at least so many events."""
    with Simulator(1, SimClock(speed=0), auto=False, record=False) as sim:
        receiver = sim.add_receiver("app", wire=False)
        endpoint = sim.ishtaran.add_endpoint(receiver.url, receiver)
        with matching.capturing(sim):
            dead = matching.play(sim, matching.BURSTS, events, failing=1, rng=Random(1))
            sim.advance(60)
            _catch_up()
            started = time.perf_counter()
            job = planning.finish(previews.by_filter(Filter([], FOR_DEAD_LETTERS), ACTOR))
            planned = time.perf_counter()
            actions.start(job, ACTOR, endpoint.secret, jobs.FASTEST)
            runner.run(job.id)
            sent = time.perf_counter()
            assert set(db.session.scalars(sa.select(Chain.state))) == {ChainState.RECOVERED}
    missed = Counter(each.event.body for each in dead if each.event)
    assert Counter(each.body for each in receiver.handled) == missed, "An event was lost or sent twice."
    return {"Preparing": planned - started, "Sending": sent - planned}


def _catch_up() -> None:
    assert not [done.error for done in sync_everything(connections.live()[0]) if done.error]
    while db.session.scalar(sa.select(sa.exists().where(Event.standing == Standing.UNCHECKED))):
        confirming.confirm_all()
    updating.update_all()
