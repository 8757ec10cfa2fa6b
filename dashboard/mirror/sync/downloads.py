"""Counts what a connection downloads, and shares its daily budget among the full passes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, upsert
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.tallies import hour_of
from dashboard.mirror.sync import queries
from dashboard.mirror.sync.models import Download, PassKind, SyncTask, Use

DAY_SECONDS = 86_400
HOURS_KEPT = 24
PLANNED_SHARE = 0.9
"""The rest is for what cannot be planned, such as a history that grows between two passes."""
LEAST_SHARE = 0.1
"""Full passes keep this much, however much the other reads take."""
MOST_EARLY_PASSES = 24
"""In a day, counted in downloads of a connection's whole history."""


@dataclass(frozen=True)
class Usage:
    budget: int
    by_use: Counter[Use]
    """Bytes in the last 24 hours."""

    @property
    def total(self) -> int:
        return self.by_use.total()


def record(connection_id: int, use: Use, size: int) -> None:
    """Joins the caller's transaction."""
    if size:
        key = {"connection_id": connection_id, "hour": hour_of(clock.now()), "use": use}
        insert = upsert(Download).values(**key, bytes=size)
        more = {"bytes": Download.bytes + size}
        db.session.execute(insert.on_conflict_do_update(index_elements=list(key), set_=more))


@transaction()
def drop_old() -> None:
    changed_rows(sa.delete(Download).where(Download.hour <= hour_of(clock.now()) - HOURS_KEPT))


def usage(connection: Connection) -> Usage:
    rows = db.session.execute(
        sa.select(Download.use, sa.func.sum(Download.bytes))
        .filter_by(connection_id=connection.id)
        .where(Download.hour > hour_of(clock.now()) - HOURS_KEPT)
        .group_by(Download.use)
    )
    budget = round(settings.current().download_gb_per_day * 10**9)
    return Usage(budget, Counter({use: int(size) for use, size in rows}))


def can_afford_early_pass(connection: Connection) -> bool:
    latest = queries.latest_passes(connection).values()
    history = sum(each.bytes for each in latest if each.task.kind is PassKind.FULL)
    return usage(connection).by_use[Use.EXTRA] <= history * (MOST_EARLY_PASSES - 1)


def affordable_interval(task: SyncTask, size: int, usual: float) -> float:
    """The seconds between full passes of this size that keep the connection under its budget, at most a day.

    Whatever else was downloaded in the last 24 hours, early full passes too, is made up for by a longer interval.
    """
    used, latest = usage(task.connection), queries.latest_passes(task.connection)
    others, quick_rate = [], 0.0
    for each in queries.tasks(task.connection):
        last_size = latest[each.id].bytes if each.id in latest else None
        if each.kind is not PassKind.FULL:
            quick_rate += (last_size or 0) / max(each.interval, settings.current().sync_seconds)
        elif each.id != task.id:
            others.append((size if last_size is None else last_size) / usual)
    quick = max(used.by_use[Use.QUICK], quick_rate * DAY_SECONDS)
    taken = quick + used.by_use[Use.EXTRA] + used.by_use[Use.JOBS]
    left = max(used.budget * PLANNED_SHARE - taken, used.budget * LEAST_SHARE, 1)
    return min(size / fair_share(left / DAY_SECONDS, others), DAY_SECONDS)


def fair_share(total: float, other_needs: Collection[float]) -> float:
    """An equal part of the total, plus what those who need less than their part leave over."""
    sharing = len(other_needs) + 1
    for need in sorted(other_needs):
        if need < total / sharing:
            total, sharing = total - need, sharing - 1
    return total / sharing
