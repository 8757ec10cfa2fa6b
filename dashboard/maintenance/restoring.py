"""Distrusts whatever may have changed since a restored database was copied."""

import logging

import sqlalchemy as sa

from dashboard.accounts import codes, holds
from dashboard.accounts.models import PasswordLink, Session
from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock, installation
from dashboard.core.database import changed_rows
from dashboard.core.handovers import Handover
from dashboard.core.leases import Lease, LeaseRecord
from dashboard.core.transactions import transaction
from dashboard.ledger import crashes
from dashboard.maintenance import messages
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.replays import coverage
from dashboard.mirror.sync.models import SyncTask
from dashboard.monitoring.alerts.channel_models import Notice, Tone
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.rotation import doubts

log = logging.getLogger(__name__)


def hold_if_restored(start_up: Lease) -> None:
    """Every step can be repeated, and the mark of a copy goes last, so a crash skips nothing."""
    place = installation.current().place
    if place == installation.here():
        return
    with transaction():
        if place != installation.CAUGHT_UP:
            _doubt_decisions()
        _hold_connections()
        changed_rows(sa.delete(LeaseRecord).where(LeaseRecord.name != start_up.name))
        for short_lived in (Handover, Session, PasswordLink):
            changed_rows(sa.delete(short_lived))
    crashes.close_in_flight(coverage.following)
    jobs.pause_all_after_restore()
    with transaction():
        installation.current().place = installation.here()
        audit.record(HOOKWATCH, "database.restore", detail=messages.restored())
    log.warning("%s", messages.restored())
    if holds.waiting():
        log.warning("%s", holds.WAITING)


def _doubt_decisions() -> None:
    """For a backup that could not be told what people have done since."""
    holds.hold_everyone()
    codes.doubt_after_restore()
    suspensions.doubt_after_restore()
    doubts.doubt_secrets(messages.secret_in_doubt())
    # Good news that was waiting to go out may no longer be true.
    changed_rows(sa.delete(Notice).where(Notice.sent_at.is_(None), Notice.tone == Tone.RESOLVED))


def _hold_connections() -> None:
    """A refresh token works once, and has probably been spent. No earlier pass counts as complete."""
    changed_rows(sa.update(Connection).values(restored=True, access_token=None, refresh_token=None))
    now = clock.now()
    changed_rows(
        sa.update(SyncTask).values(completed_at=None, running_since=None, created_at=now, due_at=now)
    )
