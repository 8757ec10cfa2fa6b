"""Keeps a server and a worker busy while things break. The seed decides what happens, and the machine when."""

from contextlib import suppress
from itertools import cycle
from random import Random

import requests
import sqlalchemy as sa

from dashboard.accounts import tokens
from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.errors import UserError
from dashboard.core.leases import LeaseLost
from dashboard.ledger.models import Operation
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.actions import sync_now
from dashboard.mirror.sync.models import SyncTask
from dashboard.operations.recovery import actions, preflight
from dashboard.operations.recovery.models import Job
from dashboard.operations.recovery.replay import actions as replay_actions
from dashboard.operations.rotation import secrets
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.clocks import an_hour_fast
from tests.support.mirror import ACTOR
from tests.support.processes import http
from tests.support.waiting import wait_until

TROUBLES = [
    {"kind": Fault.RATE_LIMIT},
    {"kind": Fault.ERROR},
    {"kind": Fault.ERROR_AFTER},
    {"kind": Fault.HTML},
    {"kind": Fault.SLOW, "seconds": 0.2},
    {"kind": Fault.CUT},
    {"kind": Fault.LOST},
    {"kind": Fault.DROPPED},
    {"kind": Fault.GATEWAY},
    {"kind": Fault.TRICKLE, "seconds": 0.01, "piece": 500},
]
CAPS = [(3, "newest"), (3, "oldest"), (0, "newest")]
EVENT_TYPES = ["settlement.executed", "withdrawal.failed"]
PATIENCE = 400
"""Seconds. A job whose first reply is lost waits two minutes for the list."""


def pytest_addoption(parser):
    parser.addoption("--soak-rounds", type=int, default=3)
    parser.addoption("--soak-seed", type=int, default=1)


class Soak:
    """The processes, the faults and the blows. A subclass says what a round does."""

    def __init__(self, seed, sim, mirror, installation, postgres):
        self.random = Random(seed)
        self.sim, self.ish, self.mirror = sim, sim.ishtaran, mirror
        self.installation, self.postgres = installation, postgres
        self.token = tokens.create("soak", Role.OPERATOR, ACTOR)
        self.jobs_accepted = set()
        self.blows = []
        self.redelivered_by_a_script = set()
        self.server, self.worker = self._start("serve", "--port", "0"), self._start("worker")

    def _trouble_the_provider(self):
        self.sim.faults.clear()
        for trouble in self.random.sample(TROUBLES, len(TROUBLES)):
            self.sim.faults.add(**trouble, path="/v1/", times=None, rate=0.025)

    def _start_job(self, kind, **asked):
        """There may be nothing left for it to do."""
        with suppress(requests.ConnectionError):
            reply = http().post(
                f"{self.server.url}/api/v1/{kind}",
                json=asked,
                headers={"Authorization": f"Bearer {self.token}"},
            )
            assert reply.status_code in (202, 404, 409), reply.text
            self.jobs_accepted |= {reply.json()["id"]} if reply.ok else set()

    def _stop(self):
        self.server.kill_with_children()
        self.worker.kill()
        self.sim.auto = False
        self.sim.settle()

    def _strike(self):
        """Each kind of blow falls once before any falls again."""
        self.blows = self.blows or self.random.sample(
            [self._kill_worker, self._kill_server, self._restart], 3
        )
        self.blows.pop()()
        self.mirror.skip_the_waits()  # For whoever lives, that is a stall past their lease.

    def _kill_worker(self):
        self.worker.kill()
        self.worker = self._start("worker")

    def _kill_server(self):
        self.server.kill_with_children()
        self.server = self._start("serve", "--port", "0")

    def _restart(self):
        """SQLite has no server: its restart is that of every process that has it open."""
        db.session.rollback()
        if self.postgres:
            self.postgres.crash()
            self.postgres.start()
        else:
            self.worker.kill()
            self._kill_server()
            self._kill_worker()

    def _let_it_work(self, calls):
        self._resume_jobs()
        enough = len(self.sim.calls) + calls
        sync_now([self.mirror.connection])
        wait_until(lambda: len(self.sim.calls) >= enough, PATIENCE)

    def _resume_jobs(self):
        for job in self.mirror.all(Job, state="paused"):
            (replay_actions if job.is_replay else actions).resume(job, ACTOR, regardless=True)

    def _jobs_are_over(self):
        self._resume_jobs()
        return {job.state for job in self.mirror.all(Job)} <= {"done", "cancelled", "preview"}

    def _start(self, *arguments):
        return self.installation.start(*arguments, HOOKWATCH_SYNC_SECONDS="1")


class RedeliverySoak(Soak):
    def __init__(self, *args):
        super().__init__(*args)
        self.caps = cycle(self.random.sample(CAPS, len(CAPS)))

    def round(self):
        self._trouble_the_provider()
        self.ish.list_delay = self.random.choice([0, 0.5])
        self._traffic()
        self._let_it_work(calls=8)
        self._start_jobs()
        self._let_it_work(calls=self.random.randint(3, 12))
        self.ish.cap_list(*next(self.caps))
        self._let_it_work(calls=8)
        self._strike()
        self.ish.cap_list(None)
        self._step_the_clock()
        self._rotate(self.random.choice(self.ish.endpoints()))

    def calm_down(self):
        """Ends with every job finished, nothing under way at the provider, and no process running."""
        self.sim.faults.clear()
        self.ish.list_delay = 0
        for endpoint in self.ish.endpoints():
            endpoint.receiver.mend()
        self.mirror.sync()
        self._start_jobs()
        wait_until(self._jobs_are_over, PATIENCE)
        for cap in CAPS:
            self._redeliver_unseen(*cap)
        self._stop()

    def _traffic(self):
        """An outage leaves dead letters, of new events and of any redelivery that meets it."""
        endpoint = self.random.choice(self.ish.endpoints())
        only = self.random.choice([None, *EVENT_TYPES])
        endpoint.receiver.fail(self.random.choice([500, 503, "timeout"]), only=only)
        for _ in range(self.random.randint(8, 16)):
            self.ish.emit(self.random.choice(EVENT_TYPES))
        self.sim.settle()
        self.ish.exhaust(endpoint)
        endpoint.receiver.mend()

    def _redeliver_unseen(self, rows, keep):
        """A script redelivers a dead letter while the lists hide that. Jobs then ask for it again."""
        endpoint = self.random.choice(self.ish.endpoints())
        dead = self.ish.add_delivery(endpoint, EVENT_TYPES[0])
        # Or a job would wait this long for its own last redeliveries to come back into the list.
        changed_rows(sa.update(Operation).values(finished_at=clock.now() - preflight.LONGEST_DELAY))
        self.mirror.sync()
        with self.sim.world.lock:
            self.ish.cap_list(rows, keep)
            made = self.ish.add_delivery(endpoint, dead.event_type, Status.DELIVERED, redelivered_from=dead)
            self.redelivered_by_a_script.add(made.id)
            for _ in range(rows):
                self.ish.emit(dead.event_type)
        self.mirror.sync()
        assert self.mirror.chain(dead).state == "open"
        assert "incomplete" in self.mirror.finding_kinds()
        assert freshness.warnings(None)
        assert not self.mirror.situation().all_clear

        self._start_jobs()
        wait_until(self._jobs_are_over, PATIENCE)
        self.ish.cap_list(None)
        self.mirror.sync()

    def _step_the_clock(self):
        """This process syncs by a fast clock. The workers must take every pass back without being asked."""
        with an_hour_fast(), suppress(LeaseLost):
            self.mirror.sync()
        state = freshness.freshness_of(self.mirror.connection)
        assert not state.fresh or state.complete_at <= clock.now()
        wait_until(
            lambda: not any(clock.is_ahead(each.started_at) for each in self.mirror.all(SyncTask)), PATIENCE
        )

    def _start_jobs(self):
        """Two, which overlap."""
        for wanted in ({"eventType": self.random.choice(EVENT_TYPES)}, {"eventType": EVENT_TYPES}):
            self._start_job("redeliveries", filter=wanted, perSecond=50)

    def _rotate(self, endpoint):
        with suppress(UserError):
            cutover = self.mirror.rotate(endpoint)
            assert secrets.reveal(cutover, ACTOR) == (endpoint.secret if cutover.step == "store" else None)
        db.session.rollback()
        endpoint.receiver.secret = endpoint.secret
