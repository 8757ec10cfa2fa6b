"""Stops trusting stored secrets, after a restore or the loss of Hookwatch's key.

No provider says what a secret is, so the way out is that of a lost reply: to rotate again. Meanwhile capture
accepts what its secret verifies, and asks for the rest to be sent again. Both functions join their caller's
transaction.
"""

import sqlalchemy as sa

from dashboard.audit.models import HOOKWATCH
from dashboard.core.database import db
from dashboard.core.encryption import is_lost
from dashboard.core.messages import Message
from dashboard.ledger import actions as ledger
from dashboard.mirror.endpoints.secret_holders import SecretHolder
from dashboard.mirror.events.models import Capture, CapturePhase
from dashboard.operations.rotation import secrets
from dashboard.operations.rotation.models import Cutover, CutoverStep


def doubt_secrets(why: Message) -> None:
    """Doubt every secret that is held, and have each checklist's preparations confirmed again."""
    for cutover in db.session.scalars(sa.select(Cutover).filter_by(closed_at=None)).all():
        if cutover.step is CutoverStep.PREPARE:
            cutover.checks = []
        _doubt_cutover(cutover, why)
    for capture in db.session.scalars(sa.select(Capture).filter_by(stopped_at=None)).all():
        _doubt_capture(capture, why)


def forget_lost_secrets(why: Message) -> None:
    """Wipe and doubt the secrets that the current key cannot decrypt."""
    for cutover in db.session.scalars(sa.select(Cutover)).all():
        if is_lost(cutover.secret):
            _doubt_cutover(cutover, why)
            cutover.secret = None
    for capture in db.session.scalars(sa.select(Capture)).all():
        if is_lost(capture.old_secret):
            capture.old_secret = None
        if is_lost(capture.secret):
            _doubt_capture(capture, why)
            capture.secret = None


def _doubt_cutover(cutover: Cutover, why: Message) -> None:
    if cutover.step is CutoverStep.STORE:
        _doubt(cutover, why)
        cutover.secret = None
        secrets.note(cutover, HOOKWATCH, "secret.wipe", why)


def _doubt_capture(capture: Capture, why: Message) -> None:
    if capture.phase is CapturePhase.ON:
        _doubt(capture, why)


def _doubt(holder: SecretHolder, why: Message) -> None:
    if holder.call:
        ledger.doubt(holder.call, why)
    holder.secret_call_id = None
