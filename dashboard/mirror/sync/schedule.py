"""Decides which passes are due."""

from collections import Counter
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock, upsert
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import downloads, pacing, queries
from dashboard.mirror.sync.models import PassKind, SyncTask
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus

FULL_FACTOR = 6
IDLE_FACTOR = 10
FAILURE_FACTOR = 6
LONGEST_GAP = timedelta(minutes=10)
"""If quick passes are later than this, a delivery may have failed for good without being seen."""


def usual_interval(kind: PassKind) -> float:
    return settings.current().sync_seconds * (FULL_FACTOR if kind is PassKind.FULL else 1)


def stretch(usual: float, took: float, *, failed: bool) -> float:
    """A pass fills at most a tenth of the time. Time spent failing is mostly waiting, so it counts less."""
    stretched = max(usual, took * IDLE_FACTOR)
    return min(stretched, took + usual * FAILURE_FACTOR) if failed else stretched


def ensure_tasks() -> None:
    """Give every connection and endpoint the tasks that it lacks, in the caller's transaction."""
    wanted: set[tuple[int, int | None, PassKind]] = set()
    for connection in connections.live():
        wanted.add((connection.id, None, PassKind.ENDPOINTS))
        if connection.can(Capability.HISTORY):
            kinds = (PassKind.QUICK, PassKind.FULL)
            wanted |= {
                (connection.id, each.id, kind)
                for each in endpoints.list_endpoints(connection)
                for kind in kinds
            }
    existing = {
        tuple(row)
        for row in db.session.execute(sa.select(SyncTask.connection_id, SyncTask.endpoint_id, SyncTask.kind))
    }
    now, new = clock.now(), sorted(wanted - existing, key=str)
    queued = Counter(connection_id for connection_id, endpoint_id, _kind in new if endpoint_id)
    rows = [
        {
            "connection_id": connection_id,
            "endpoint_id": endpoint_id,
            "kind": kind,
            "created_at": now,
            "due_at": now,
            "interval": pacing.first_round_seconds(queued[connection_id]) if endpoint_id else 0,
        }
        for connection_id, endpoint_id, kind in new
    ]
    if rows:
        db.session.execute(upsert(SyncTask).on_conflict_do_nothing(), rows)


def is_due() -> sa.ColumnElement[bool]:
    planned_by_a_fast_clock = sa.func.coalesce(SyncTask.started_at, SyncTask.created_at) > clock.horizon()
    return SyncTask.requested | (SyncTask.due_at <= clock.now()) | planned_by_a_fast_clock


def hurry(endpoint: Endpoint, since: datetime) -> None:
    """Bring the full pass forward for someone who has waited since then for what only that shows.

    Call it for as long as the wait lasts, in a transaction. Each pass comes twice as long after `since` as the last.
    """
    task = queries.full_task(endpoint)
    if task and task.started_at:
        least = timedelta(seconds=max(usual_interval(PassKind.FULL), task.least_interval))
        bring_forward(task, task.started_at + max(least, task.started_at - since))


def doubt(endpoint: Endpoint, since: datetime) -> None:
    """Distrust the mirror until a full pass that begins after `since` is complete, and ask for one now.

    Joins the caller's transaction.
    """
    if task := queries.full_task(endpoint):
        lock(SyncTask, task.id)
        task.doubted_at = max(since, clock.trusted(task.doubted_at) or since)
        bring_forward(task, task.doubted_at)


def bring_forward(task: SyncTask, due_at: datetime) -> None:
    """Unless the day's early passes are spent, or the last pass failed and so is tried again soon."""
    if due_at < task.due_at and not task.error and downloads.can_afford_early_pass(task.connection):
        unchanged = sa.update(SyncTask).filter_by(id=task.id, started_at=task.started_at)
        changed_rows(unchanged.values(due_at=due_at))


def follows_a_gap(quick: SyncTask, started_at: datetime) -> bool:
    """Whether a quick pass began long after the last complete pass of either kind."""
    full = quick.endpoint and queries.full_task(quick.endpoint)
    times = [time for task in (quick, full) if task and (time := clock.trusted(task.completed_at))]
    interval = timedelta(seconds=max(quick.interval, usual_interval(PassKind.QUICK)))
    return bool(times) and started_at - max(times) > interval + LONGEST_GAP


@transaction()
def due_tasks() -> list[int]:
    """Those to start now. A connection whose sign-in was refused has none.

    After a restart or "Sync now" everything is due. Active endpoints then start a few at a time, longest due first,
    since hundreds of passes would only wait for each other.
    """
    ensure_tasks()
    working = (Connection.password.is_not(None), Connection.refusal.is_(None))
    queues = SyncTask.running_since.is_(None) & (Endpoint.status == EndpointStatus.ACTIVE)
    due = (
        sa.select(SyncTask.id, SyncTask.connection_id, queues)
        .join(SyncTask.connection)
        .outerjoin(SyncTask.endpoint)
        .where(is_due(), *working)
        .order_by(SyncTask.due_at, SyncTask.id)
    )
    queued, chosen = Counter[int](), []
    for key, connection_id, in_queue in db.session.execute(due):
        queued[connection_id] += bool(in_queue)
        if not in_queue or queued[connection_id] <= pacing.most_starts():
            chosen.append(key)
    return sorted(chosen)


def request_sync(connection: Connection) -> None:
    """Have the worker run every pass of the connection now. Joins the caller's transaction."""
    ensure_tasks()
    changed_rows(sa.update(SyncTask).filter_by(connection_id=connection.id).values(requested=True))
