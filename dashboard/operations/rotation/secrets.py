"""Holds a new secret, encrypted, from the provider's reply until its operator has stored it."""

from datetime import timedelta

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.encryption import seal, unseal
from dashboard.core.errors import Stale, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.ledger.models import Operation
from dashboard.operations.rotation.models import Cutover, Ending
from dashboard.providers.values import IssuedSecret

KEPT_FOR = timedelta(hours=24)


def keep(cutover: Cutover, call: Operation, issued: IssuedSecret) -> None:
    """Part of the transaction that records the call. A late reply never replaces a later call's secret."""
    lock(Cutover, cutover.id)
    if (cutover.secret_call_id or 0) > call.id or not _make_current(cutover, call):
        return
    now = clock.now()
    cutover.secret, cutover.secret_call_id = seal(issued.secret), call.id
    cutover.secret_expires_at = now + KEPT_FOR
    cutover.rotated_at, cutover.provider_rotated_at = now, issued.issued_at
    cutover.shown_at = cutover.stored_at = None
    if cutover.endpoint:
        cutover.endpoint.secret_set_at = now


def reveal(cutover: Cutover, actor: str) -> str | None:
    """The secret, for the operator who made the call. Every view is audited."""
    if not cutover.shows_secret_to(actor):
        return None
    lock(Cutover, cutover.id)
    secret = None
    if cutover.shows_secret_to(actor) and cutover.secret:
        secret, cutover.shown_at = unseal(cutover.secret), clock.now()
        note(cutover, actor, "secret.view")
    db.session.commit()
    return secret


def confirm_stored(cutover: Cutover, actor: str, seen: Seen = UNSEEN) -> None:
    """Wipe Hookwatch's copy. The page must have shown this very secret."""
    lock(Cutover, cutover.id)
    if cutover.call is None or not cutover.answered or not seen.matches(call=cutover.call.id):
        raise Stale("The secret was rotated again since that page was loaded. Do not use the earlier one.")
    if cutover.stored_at:
        return
    if cutover.holds_secret and not cutover.shows_secret_to(actor):
        raise UserError(
            f"Only {cutover.call.actor} can see the secret, so only they can confirm that it is stored."
        )
    if cutover.holds_secret and cutover.shown_at is None:
        raise UserError("The secret had not been shown yet, so it was not wiped. Store it first.")
    cutover.secret, cutover.stored_at = None, clock.now()
    note(cutover, actor, "secret.confirm_stored", "Hookwatch’s copy was wiped.")
    db.session.commit()


def wipe_expired() -> None:
    expired = sa.select(Cutover).where(Cutover.secret.is_not(None), Cutover.secret_expires_at <= clock.now())
    for cutover in db.session.scalars(expired.with_for_update()).all():
        cutover.secret = None
        note(cutover, HOOKWATCH, "secret.wipe", "Nobody confirmed that it was stored.")
    db.session.commit()


def note(cutover: Cutover, actor: str, action: str, detail: str = "") -> None:
    target = cutover.endpoint.provider_id if cutover.endpoint else cutover.label
    audit.record(actor, action, target, detail=detail, connection_id=cutover.connection_id)


def _make_current(cutover: Cutover, call: Operation) -> bool:
    """Reopen a checklist that was given up on, unless another has rotated the secret since."""
    if cutover.closed_at is None:
        return True
    same_endpoint = sa.select(Cutover).filter_by(endpoint_id=cutover.endpoint_id)
    others = db.session.scalars(same_endpoint.where(Cutover.id != cutover.id)).all()
    if any(other.call and other.call.id > call.id for other in others):
        return False
    for other in others:
        if other.closed_at is None:
            other.end(HOOKWATCH, Ending.ABANDONED)
    db.session.flush()
    cutover.closed_at = cutover.closed_by = cutover.ending = cutover.cleared_at = cutover.cleared_by = None
    return True
