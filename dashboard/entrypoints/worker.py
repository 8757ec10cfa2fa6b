"""The worker: runs the passes, the jobs and the periodic tasks. Leases let any number of workers share them."""

import logging
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from flask import Flask

from dashboard.app import create_app
from dashboard.core import clock, db_errors, handovers, idempotency
from dashboard.core.leases import LeaseLost, stopping
from dashboard.entrypoints import logs
from dashboard.ledger import crashes
from dashboard.mirror.events import confirming, losses, retention
from dashboard.mirror.events.matching import updating as matches
from dashboard.mirror.payments import actions as payments
from dashboard.mirror.replays import coverage
from dashboard.mirror.sync import actions as sync
from dashboard.mirror.sync import downloads, schedule
from dashboard.monitoring.alerts import periodic_tasks as alerts
from dashboard.monitoring.incidents import periodic_tasks as incidents
from dashboard.operations import erasing
from dashboard.operations.capture import actions as captures
from dashboard.operations.endpoint_moves import periodic_tasks as endpoint_moves
from dashboard.operations.endpoints import registering
from dashboard.operations.recovery import previews, runner
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.recovery.replay import actions as replays
from dashboard.operations.rotation import periodic_tasks as cutovers
from dashboard.operations.rotation import secrets

THREADS = 256
"""Started only as needed. There are enough for every endpoint to hang at once."""
TICK_SECONDS = 0.5
COMPLAINT_SECONDS = 10


def close_overdue_calls() -> None:
    crashes.close_overdue(coverage.following)


PERIODIC_TASKS: list[tuple[Callable[[], object], float]] = [
    (close_overdue_calls, 5),
    (registering.settle, 2),
    (cutovers.settle, 2),
    (endpoint_moves.hurry_awaited_passes, 5),
    (secrets.wipe_expired, 30),
    (replays.wipe_expired_secrets, 30),
    (previews.drop_expired, 3600),
    (captures.settle, 2),
    (confirming.confirm_all, 1),
    (matches.update_all, 2),
    (payments.read_new_events, 1),
    (payments.look_up_some_assets, 3),
    (payments.shorten_lookup_queue, 60),
    (losses.record_all, 3),
    (retention.wipe_old_secrets, 30),
    (retention.drop_expired, 3600),
    (erasing.finish, 60),
    (handovers.drop_expired, 60),
    (idempotency.drop_expired, 60),
    (downloads.drop_old, 3600),
    *incidents.PERIODIC_TASKS,
    *alerts.PERIODIC_TASKS,
]
"""Each with the seconds between its runs."""

log = logging.getLogger("dashboard.entrypoints.worker")


class Worker:
    def __init__(self, app: Flask) -> None:
        self.app = app
        self.busy: set[str] = set()
        self.quiet_until = 0.0
        self.scheduler = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(THREADS)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
            timezone=UTC,
        )
        for task, seconds in [(self._dispatch, TICK_SECONDS), *PERIODIC_TASKS]:
            run = partial(self._run, task.__qualname__, task)
            self.scheduler.add_job(run, "interval", seconds=seconds, next_run_time=datetime.now(UTC))

    def start(self) -> None:
        self.scheduler.start()

    def stop(self) -> None:
        """A call in flight finishes, and no new one starts."""
        stopping.set()
        log.info("The worker is stopping, once the calls in flight have finished")
        self.scheduler.pause()
        self.scheduler.remove_all_jobs()  # Waits until the scheduler has handed over the jobs that were due.
        self.scheduler.remove_executor("default")  # Waits, without the lock that `_dispatch` may be after.
        self.scheduler.shutdown()

    def follow_clock(self) -> None:
        """The scheduler goes by the wall clock, so it would sit idle for as long as that was set back."""
        now = datetime.now(UTC)
        for job in self.scheduler.get_jobs():
            if job.next_run_time > now + getattr(job.trigger, "interval", timedelta()) + clock.SKEW:
                job.modify(next_run_time=now)

    def _dispatch(self) -> None:
        work = {f"sync task {key}": partial(sync.run_if_due, key) for key in schedule.due_tasks()}
        work |= {f"job {key}": partial(runner.run, key) for key in jobs.needing_a_runner()}
        for name in work.keys() - self.busy:
            self.busy.add(name)
            self.scheduler.add_job(partial(self._run, name, work[name]))

    def _run(self, name: str, task: Callable[[], object]) -> None:
        try:
            with self.app.app_context():
                task()
        except LeaseLost:
            pass
        except db_errors.FAILURES as failure:
            self._complain(db_errors.explain(failure))
        except Exception:
            log.exception("%s failed", name)
        finally:
            self.busy.discard(name)

    def _complain(self, problem: str) -> None:
        """While the database is down, every task fails at every tick."""
        if time.monotonic() >= self.quiet_until:
            self.quiet_until = time.monotonic() + COMPLAINT_SECONDS
            log.error("%s", problem)


def work(app: Flask, parent: int | None = None) -> None:
    """Work until told to stop, or until the process `parent` has gone."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with app.app_context():
        db_errors.limit_stalls()
    worker = Worker(app)
    worker.start()
    while not stopping.wait(TICK_SECONDS) and parent in (None, os.getppid()):
        worker.follow_clock()
    worker.stop()


if __name__ == "__main__":  # Started by `server`, which pipes the settings in so that none shows in `ps`.
    settings, server_pid, served_at = pickle.load(sys.stdin.buffer)
    logs.configure(settings)
    try:
        app = create_app(settings)
    except db_errors.FAILURES as failure:  # The server starts another.
        log.error("%s", db_errors.explain(failure))
        sys.exit(1)
    app.config["SERVED_AT"] = served_at
    work(app, server_pid)
