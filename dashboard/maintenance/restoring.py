"""Distrusts whatever may have changed since a restored database was copied."""

import logging

import sqlalchemy as sa

from dashboard.accounts import holds
from dashboard.accounts.models import PasswordLink, Session
from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock, installation
from dashboard.core.database import changed_rows, db
from dashboard.core.handovers import Handover
from dashboard.core.leases import Lease, LeaseRecord
from dashboard.ledger import queries as operations
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events.models import Capture, Phase
from dashboard.mirror.sync.models import SyncTask
from dashboard.monitoring.alerts.channel_models import Notice, Tone
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import upkeep
from dashboard.operations.recovery.models import Halt, Job, JobState
from dashboard.operations.rotation import secrets
from dashboard.operations.rotation.models import Cutover, Step

HELD = (
    "The database was restored from a backup. Nothing is sent to a provider until a full pass has finished."
)
PAUSED = "The database was restored from a backup, so some of this may have been sent since."

log = logging.getLogger(__name__)


def hold_if_restored(start_up: Lease) -> None:
    """Every step can be repeated, and the mark of a copy goes last, so a crash skips nothing."""
    place = installation.current().place
    if place == installation.here():
        return
    if place != installation.CAUGHT_UP:
        holds.hold_everyone()
    _hold_connections()
    changed_rows(sa.delete(Handover))
    changed_rows(sa.delete(LeaseRecord).where(LeaseRecord.name != start_up.name))
    changed_rows(sa.delete(Session))
    changed_rows(sa.delete(PasswordLink))
    # Good news that was waiting to go out may no longer be true.
    changed_rows(sa.delete(Notice).where(Notice.sent_at.is_(None), Notice.tone == Tone.RESOLVED))
    doubt_secrets("The database was restored from a backup, and the secret may have been replaced since.")
    db.session.commit()
    upkeep.close_calls(operations.in_flight())
    for job in db.session.scalars(sa.select(Job).filter_by(state=JobState.RUNNING)).all():
        jobs.halt(job, Halt.RESTORED, PAUSED)
    installation.current().place = installation.here()
    audit.record(HOOKWATCH, "database.restore", detail=HELD)
    db.session.commit()
    log.warning(HELD)
    if holds.waiting():
        log.warning(holds.WAITING)


def doubt_secrets(why: str) -> None:
    """No provider says what a secret is, so the way out is that of a lost reply: to rotate again.

    Capture goes on accepting what its secret verifies, and asks for the rest to be sent again.
    """
    for cutover in db.session.scalars(sa.select(Cutover).filter_by(closed_at=None)).all():
        if cutover.step is Step.PREPARE:
            cutover.checks = []
        elif cutover.step is Step.STORE and cutover.call:
            cutover.call.error = why
            cutover.secret = cutover.secret_call_id = None
            secrets.note(cutover, HOOKWATCH, "secret.wipe", why)
    for capture in db.session.scalars(sa.select(Capture).filter_by(stopped_at=None)).all():
        if capture.phase is Phase.ON and capture.call:
            capture.call.error, capture.secret_call_id = why, None


def _hold_connections() -> None:
    """A refresh token works once, and has probably been spent. No earlier pass counts as complete."""
    changed_rows(sa.update(Connection).values(restored=True, access_token=None, refresh_token=None))
    now = clock.now()
    changed_rows(
        sa.update(SyncTask).values(completed_at=None, running_since=None, created_at=now, due_at=now)
    )
