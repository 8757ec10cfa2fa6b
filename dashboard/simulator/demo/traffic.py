"""Keeps events coming while the demo runs."""

from datetime import timedelta

from dashboard.simulator.ari.events import EVENT_TYPES
from dashboard.simulator.demo.scenarios import Scenario
from dashboard.simulator.dispatcher import Action
from dashboard.simulator.simulator import Simulator

STORIES_AT_ONCE = 4
ARI_WEIGHTS = (5, 8, 1, 1)


class Traffic:
    def __init__(self, sim: Simulator) -> None:
        self._sim = sim
        self._rng = sim.world.rng
        self._scenarios: list[Scenario] = []

    def start(self) -> None:
        self._repeat(self._ishtaran_event, 6, 12)
        self._repeat(self._ari_event, 10, 20)

    def _repeat(self, action: Action, shortest: float, longest: float) -> None:
        def tick() -> None:
            self._repeat(action, shortest, longest)
            with self._sim.world.lock:
                action()

        due = self._sim.clock.now() + timedelta(seconds=self._rng.uniform(shortest, longest))
        self._sim.world.dispatcher.at(due, "traffic", tick)

    def _ishtaran_event(self) -> None:
        ishtaran, now = self._sim.ishtaran, self._sim.clock.now()
        self._scenarios = [scenario for scenario in self._scenarios if scenario.ahead]
        if len(self._scenarios) < STORIES_AT_ONCE:
            scenario = Scenario(ishtaran.books, now, self._rng)
            self._scenarios.append(scenario)
        else:
            scenario = self._rng.choice(self._scenarios)
        ishtaran.publish(scenario.next_event(now))

    def _ari_event(self) -> None:
        self._sim.ari.emit(self._rng.choices(EVENT_TYPES, ARI_WEIGHTS)[0])
