"""Runs a pass, and records how it went."""

import logging
import time
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock, db_errors
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.errors import UserError
from dashboard.core.i18n import _, listed, ngettext
from dashboard.core.leases import Lease, LeaseLost, try_lease, wait_for_lease
from dashboard.core.transactions import stop_reading, transaction
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import account_identity
from dashboard.mirror.endpoints import actions as endpoints
from dashboard.mirror.endpoints.messages import account_in_doubt
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import captures, losses
from dashboard.mirror.sync import downloads, messages, pacing, queries, schedule
from dashboard.mirror.sync.models import Pass, PassKind, SyncTask, Use
from dashboard.mirror.sync.reading import Reader, SyncStats
from dashboard.providers.protocol import Provider
from dashboard.providers.transport import Cost
from dashboard.providers.values import Unreadable

KEPT_PASSES = 20

log = logging.getLogger(__name__)


def run_if_due(task_id: int) -> None:
    with try_lease(f"sync:{task_id}") as lease:
        due = sa.select(SyncTask).filter_by(id=task_id).where(schedule.is_due())
        if lease and (task := db.session.scalar(due)):
            _run(task, lease)


def run_now(connection: Connection, *kinds: PassKind) -> list[Pass]:
    """Run the connection's passes of these kinds, in this process. If its endpoints cannot be listed, stop."""
    passes = []
    for kind in kinds:
        with transaction():
            schedule.ensure_tasks()
        for task in queries.tasks(connection, kind):
            with wait_for_lease(f"sync:{task.id}") as lease:
                passes.append(_run(task, lease))
            if kind is PassKind.ENDPOINTS and passes[-1].error:
                return passes
    return passes


def run_full_pass(endpoint: Endpoint) -> Pass | None:
    """Read one endpoint's whole list, in this process. None where the provider has no such list."""
    with transaction():
        schedule.ensure_tasks()
    if (task := queries.full_task(endpoint)) is None:
        return None
    with wait_for_lease(f"sync:{task.id}") as lease:
        return _run(task, lease)


def sync_everything(connection: Connection) -> list[Pass]:
    passes = run_now(connection, PassKind.ENDPOINTS, PassKind.FULL)
    losses.record(connection)
    return passes


def sync_now(connections: list[Connection]) -> None:
    """Ask the worker for every pass of these connections."""
    with transaction():
        for connection in connections:
            if connection.archived:
                raise UserError(_("%(name)s is archived, so it cannot be synced.", name=connection.name))
            schedule.request_sync(connection)
    if refused := [each.name for each in connections if each.refusal]:
        sentences = [
            ngettext(
                "%(names)s cannot be synced: the sign-in was refused. See the Sync page.",
                "%(names)s cannot be synced: their sign-ins were refused. See the Sync page.",
                len(refused),
                names=listed(refused),
            )
        ]
        if len(refused) < len(connections):
            sentences.append(_("A full sync was requested on the other connections."))
        raise UserError(" ".join(sentences))


def _run(task: SyncTask, lease: Lease) -> Pass:
    started_at, stopwatch = clock.now(), time.monotonic()
    with transaction():
        task.requested, task.running_since = False, started_at
        task.created_at = min(task.created_at, started_at)
    stats, cost, error = SyncStats(), Cost(), None
    try:
        with provider_for(task.connection, lease) as provider:
            cost = provider.http.cost
            _read(task, provider, lease, stats)
    except LeaseLost:
        raise
    except UserError as refusal:
        error = refusal.message
    except db_errors.FAILURES as failure:
        log.error("%s", db_errors.explain(failure))
        error = db_errors.disk_trouble(failure) or messages.database_failed()
    except Exception as fault:  # It must show as a failed pass, and not only in the log.
        log.exception("The %s pass of task %s failed", task.kind, task.id)
        error = messages.crashed(type(fault).__name__)
    stop_reading()
    done = Pass(
        task=task,
        started_at=started_at,
        seconds=time.monotonic() - stopwatch - cost.waited,
        requests=cost.requests,
        bytes=cost.bytes,
        rows=stats.rows,
        written=stats.written,
        unreadable=stats.unreadable,
        error=error,
    )
    with transaction():
        lease.fence()
        _record(done, stats)
    _end_hold(task.connection)
    return done


def _read(task: SyncTask, provider: Provider, lease: Lease, stats: SyncStats) -> None:
    if task.endpoint is None:
        _read_endpoints(task, provider, lease, stats)
    elif task.kind is PassKind.QUICK:
        started_at, turns = clock.now(), pacing.turns(task)
        every_list = not turns or turns.round_began_since(task.completed_at)
        Reader(provider, task.endpoint, lease, stats).unfinished(every_list=every_list)
        if schedule.follows_a_gap(task, started_at):
            with transaction():  # A full pass that has just begun will do.
                schedule.doubt(task.endpoint, since=started_at - schedule.LONGEST_GAP)
    else:
        Reader(provider, task.endpoint, lease, stats).everything()


def _read_endpoints(task: SyncTask, provider: Provider, lease: Lease, stats: SyncStats) -> None:
    before = endpoints.statuses(task.connection)
    remotes = []
    for row in provider.list_endpoints():
        if isinstance(row, Unreadable):
            stats.skip(row)
        else:
            remotes.append(row)
    connection = task.connection
    with transaction():
        lease.fence()
        if _is_same_account(connection, {row.id for row in remotes}):
            stats.rows = len(remotes)
            first_import = not (task.completed_at or connection.restored)  # A restore forgets every pass.
            stats.written = endpoints.store(connection, remotes, before=before, first_import=first_import)
            captures.mark_endpoints(connection)
            return
        connection.refusal = question = account_in_doubt(connection.name)
    raise UserError(question)


def _is_same_account(connection: Connection, endpoint_ids: set[str]) -> bool:
    """A new key from the settings is confirmed by the first list that could be this account's."""
    if connection.account_unconfirmed:
        lock(Connection, connection.id)
        if account_identity.could_be(connection, endpoint_ids):
            connection.account_unconfirmed = False
    return not connection.account_unconfirmed


def _record(done: Pass, stats: SyncStats) -> None:
    task = done.task
    if task.endpoint and task.kind is PassKind.FULL and not done.error:
        task.endpoint.counted_until = done.started_at  # First: an endpoint is locked before its tasks.
        lock(SyncTask, task.id)
    downloads.record(task.connection_id, _use(done), done.bytes)
    least_interval, interval = _intervals(done)
    due_at = done.started_at + timedelta(seconds=interval)
    if task.kind is PassKind.QUICK and (turns := pacing.turns(task)) and turns.seconds >= interval:
        least_interval, interval, due_at = turns.seconds, turns.seconds, turns.after(done.started_at)
    db.session.add(done)
    if done.error and done.error != task.error:
        log.warning("%s, %s pass: %s", task.connection.name, task.kind, done.error)
    task.started_at, task.due_at = done.started_at, due_at
    task.running_since, task.error = None, done.error
    if not done.error:
        task.completed_at, task.interval, task.least_interval = done.started_at, interval, least_interval
        task.unreadable, task.unreadable_example = stats.unreadable, stats.example
    db.session.flush()
    if task.doubted_at and not done.error:
        _settle_doubt(task, task.doubted_at, done.started_at)
    kept = sa.select(Pass.id).filter_by(task_id=task.id).order_by(Pass.id.desc()).limit(KEPT_PASSES)
    changed_rows(sa.delete(Pass).where(Pass.task_id == task.id, Pass.id.not_in(kept)))


def _settle_doubt(task: SyncTask, doubted_at: datetime, started_at: datetime) -> None:
    """A doubt that arose during a full pass needs another."""
    if doubted_at <= started_at or clock.is_ahead(doubted_at):
        task.doubted_at = None
    else:
        schedule.bring_forward(task, doubted_at)


def _use(done: Pass) -> Use:
    task = done.task
    if task.kind is not PassKind.FULL:
        return Use.QUICK
    planned_at = task.completed_at and task.completed_at + timedelta(seconds=task.interval)
    return Use.EXTRA if planned_at and done.started_at < planned_at else Use.FULL


def _intervals(done: Pass) -> tuple[float, float]:
    """The seconds from this pass's start to the next one's: by the time that it took, and by its size too."""
    task, failed = done.task, bool(done.error)
    usual = schedule.usual_interval(task.kind)
    before = db.session.scalar(
        sa.select(Pass.seconds).filter_by(task_id=task.id).order_by(Pass.id.desc()).limit(1)
    )
    # One slow reply must not leave an endpoint unwatched for minutes.
    least = schedule.stretch(usual, min(done.seconds, before or 0), failed=failed)
    if task.kind is not PassKind.FULL:
        return least, least
    least = max(least, (clock.now() - done.started_at).total_seconds(), pacing.least_full_interval(task))
    affordable = downloads.affordable_interval(task, done.bytes, usual)
    return least, max(least, min(affordable, usual * schedule.FAILURE_FACTOR) if failed else affordable)


@transaction()
def _end_hold(connection: Connection) -> None:
    """After a restore, calls are allowed again once everything has been read in full."""
    if not connection.restored:
        return
    listed_at = queries.tasks(connection, PassKind.ENDPOINTS)[0].completed_at
    if listed_at and all(each.completed_at for each in _full_tasks(connection)):
        ended = sa.update(Connection).filter_by(id=connection.id, restored=True).values(restored=False)
        if changed_rows(ended):
            detail = messages.read_since_restore()
            audit.record(
                HOOKWATCH, "connection.settle", connection.name, detail=detail, connection_id=connection.id
            )


def _full_tasks(connection: Connection) -> list[SyncTask]:
    """Including those of an endpoint that has only just been listed."""
    schedule.ensure_tasks()
    return queries.tasks(connection, PassKind.FULL)
