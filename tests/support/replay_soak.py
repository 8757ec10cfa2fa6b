"""A soak in which replays and redeliveries race for the same dead letters, at receivers that verify and dedupe."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from dashboard.core import clock
from dashboard.core.errors import UserError
from dashboard.core.leases import LeaseLost
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.events.matching import WINDOW
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching.values import MatchStatus
from dashboard.mirror.replays.models import Replay
from dashboard.operations.capture import actions as captures
from dashboard.operations.endpoints import switching
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery.models import Job, Purpose
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.mirror import ACTOR
from tests.support.soak import PATIENCE, Soak
from tests.support.waiting import wait_until

FAMILIES = ("deposit.confirmed", "refund.executed", "settlement.executed", "withdrawal.failed")
ALONE = ("transaction.created", "transaction.frozen", "withdrawal.requested")
"""Each type is matched apart from the others, so one round has bursts and lone events with no wait between them."""
CUT_OFF = ("deposit.rejected", "refund.rejected", "refund.rejected")
"""A lone event and a burst, which the receivers process although no reply of theirs ever arrives."""
ARI_TYPE = "transfer.completed"


class ReplaySoak(Soak):
    """Capture is served by the test's own process, which is never killed."""

    def __init__(self, seed, sim, mirror, installation, postgres):
        receivers = [sim.add_receiver(name, wire=False) for name in ("shop", "ledger", "treasury")]
        self.endpoints = [sim.ishtaran.add_endpoint(each.url, each) for each in receivers[:2]]
        self.webhook = sim.ari.add_webhook(receivers[2].url, [ARI_TYPE], receivers[2])
        self.ari_events = []
        self.sent_again = set()
        """The events whose unconfirmed replays a person decided to repeat."""
        mirror.sync()
        captures.turn_on(connections.named("Ishtaran"), [], ACTOR)
        captures.turn_on(connections.named("ARi"), [ARI_TYPE], ACTOR)
        self.last_event_at = clock.now()
        super().__init__(seed, sim, mirror, installation, postgres)

    def round(self):
        self.sim.faults.clear()
        dead = self._outage()
        self._trouble_the_provider()
        self._redeliver_by_script(self.random.choice(dead))
        for each in (*self.endpoints, self.webhook):
            each.receiver.lose_replies(self.random.randint(1, 2))
        self._race(dead)
        self._let_it_work(calls=self.random.randint(4, 16))
        self._strike()
        self._repeat_unconfirmed()
        self._race(dead)
        self._let_it_work(calls=8)

    def calm_down(self):
        """Whatever is left is asked for both ways, once more."""
        self.sim.faults.clear()
        self._let_retries_arrive()
        for job in self.mirror.all(
            Job, purpose=Purpose.REDELIVER
        ):  # One that lost a reply would wait for minutes.
            with suppress(UserError):
                jobs.cancel(job, ACTOR)
        wait_until(self._jobs_are_over, PATIENCE)
        self._repeat_unconfirmed()
        for each in (*self.endpoints, self.webhook):
            self._replay(each)
        wait_until(self._jobs_are_over, PATIENCE)
        everything = {"connection": "Ishtaran", "state": "open"}
        self._redeliver(filter=everything, perSecond=50)
        wait_until(self._jobs_are_over, PATIENCE)
        self._let_retries_arrive()
        self._stop()

    def _let_retries_arrive(self):
        """The provider shows only the last error, so an outage can hide a lost reply before any sync has seen it."""
        for each in (*self.endpoints, self.webhook):
            each.receiver.lose_replies(0)
        self.sim.settle()
        for endpoint in self.endpoints:
            self.ish.exhaust(endpoint)

    def _outage(self):
        """Gives its dead letters, once they are matched. One burst fails only in part, so its events are uncertain."""
        self._let_retries_arrive()
        self.sim.ari.suspend(self.webhook)
        wait_until(lambda: clock.now() > self.last_event_at + 2 * WINDOW, PATIENCE)
        self._cut_replies_off()
        bursts = [[name] * self.random.randint(2, 4) for name in self.random.sample(FAMILIES, len(FAMILIES))]
        for endpoint in self.endpoints:
            endpoint.receiver.fail(self.random.choice([500, 503, "timeout"]))
        made = [each for names in (*bursts, ALONE) for name in names for each in self.ish.emit(name)]
        self.ari_events += [self.sim.ari.emit(ARI_TYPE)[0].event.id for _ in range(3)]
        self.sim.settle()
        for endpoint in self.endpoints:
            self.ish.exhaust(endpoint)
            endpoint.receiver.mend()
        self.ish.emit(bursts[0][0])
        self.last_event_at = clock.now()
        dead = [each for each in made if each.status == Status.DEAD_LETTER]
        wait_until(partial(self._are_matched, dead), PATIENCE)
        switching.reactivate(self.mirror.endpoint(self.webhook), ACTOR)
        return dead

    def _cut_replies_off(self):
        for endpoint in self.endpoints:
            endpoint.receiver.lose_replies(1000)
        for name in CUT_OFF:
            self.ish.emit(name)
        self.sim.settle()
        for endpoint in self.endpoints:
            self.ish.exhaust(endpoint)
        self._let_retries_arrive()  # A running job's redelivery may have been cut off since.

    def _are_matched(self, dead):
        with suppress(LeaseLost):
            self.mirror.sync()
        ids = {each.id for each in dead}
        chains = [each for each in self.mirror.all(Chain) if each.provider_id in ids]
        settled = [
            each for each in matches.for_chains(chains).values() if each.status is not MatchStatus.UNSETTLED
        ]
        return len(settled) == len(dead)

    def _redeliver_by_script(self, dead):
        self.redelivered_by_a_script.add(self.ish.redeliver(dead.id).id)

    def _race(self, dead):
        """Redeliveries take parts of bursts, while replays ask for everything, and for it at the wrong endpoint."""
        shop, ledger = self.endpoints
        some = [each.id for each in self.random.sample(dead, len(dead) // 4)]
        of_a_type = {"eventType": self.random.choice(FAMILIES), "connection": "Ishtaran"}
        starts = [
            partial(self._redeliver, ids=some, perSecond=10),
            partial(self._redeliver, filter=of_a_type, perSecond=10),
            *(partial(self._replay, each) for each in (shop, ledger, self.webhook)),
            partial(self._replay, shop, to=ledger),
        ]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda start: start(), self.random.sample(starts, len(starts))))

    def _redeliver(self, **asked):
        """To redeliver one that is marked as cut off is to accept a duplicate. An outage can leave that mark on any."""
        self._start_job("redeliveries", leaveOutTimedOut=True, **asked)

    def _replay(self, source, to=None, **asked):
        target = to or source
        self._start_job(
            "replays", endpoint=source.id, to=target.id, secret=target.secret, perSecond=10, **asked
        )

    def _repeat_unconfirmed(self):
        """No other uncertain event is ever accepted: there a person agrees that it may be processed twice."""
        unknown = {
            each.id
            for each in self.mirror.all(Operation, kind=Kind.REPLAY, state=State.UNKNOWN, is_active=True)
        }
        replays = [each for each in self.mirror.all(Replay) if each.operation_id in unknown]
        for endpoint in (*self.endpoints, self.webhook):
            if keys := [each.event_key for each in replays if each.target.provider_id == endpoint.id]:
                self.sent_again.update(keys)
                self._replay(endpoint, events=keys, includeUncertain=True)
