"""What the Sync page shows of a connection."""

from dataclasses import dataclass

from dashboard.core.i18n import lazy_gettext, ngettext, pgettext
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import downloads, freshness, queries
from dashboard.mirror.sync.downloads import Usage
from dashboard.mirror.sync.freshness import Freshness
from dashboard.mirror.sync.models import Pass, PassKind, SyncTask, Use

PASS_KINDS = {
    PassKind.ENDPOINTS: lazy_gettext("Endpoints"),
    PassKind.QUICK: lazy_gettext("Quick"),
    PassKind.FULL: lazy_gettext("Full"),
}
USES = {
    Use.FULL: lazy_gettext("Full passes"),
    Use.EXTRA: lazy_gettext("Early full passes"),
    Use.QUICK: lazy_gettext("Quick passes"),
    Use.JOBS: lazy_gettext("Redelivery jobs"),
}


@dataclass(frozen=True)
class TaskRow:
    task: SyncTask
    last: Pass | None
    status: str
    label: str | None
    """For the badge, in place of the status's own words."""


@dataclass(frozen=True)
class SyncCard:
    freshness: Freshness
    rows: list[TaskRow]
    failed: list[Pass]
    usage: Usage


def card(connection: Connection) -> SyncCard:
    tasks, latest = queries.tasks(connection), queries.latest_passes(connection)
    rows = [TaskRow(task, latest.get(task.id), *_badge(task, tasks, task.id in latest)) for task in tasks]
    return SyncCard(
        freshness.freshness_of(connection),
        rows,
        queries.failed_passes(connection),
        downloads.usage(connection),
    )


def _badge(task: SyncTask, tasks: list[SyncTask], has_run: bool) -> tuple[str, str | None]:
    if task.error:
        return "failed", None
    if freshness.is_late(task, tasks):
        return "stale", pgettext("sync", "Overdue")
    if task.missing:
        return "incomplete", ngettext("%(num)s row missing", "%(num)s rows missing", task.missing)
    if task.doubted_at:
        return "checking", None
    if task.empty:
        return "empty", None
    if task.unreadable:
        return "stale", ngettext("%(num)s row skipped", "%(num)s rows skipped", task.unreadable)
    if has_run:
        return "done", pgettext("list", "Complete")
    return "running" if task.running_since else "queued", None
