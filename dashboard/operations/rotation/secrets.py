"""Holds a cutover's new secret, encrypted, from the provider's reply until it has been stored."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH, Outcome
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.encryption import unseal
from dashboard.core.errors import Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.ledger.models import Operation
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import messages, queries
from dashboard.operations.rotation.flow import SecretFlow
from dashboard.operations.rotation.models import KEPT_FOR, Cutover, CutoverEnding
from dashboard.operations.rotation.secret_command import SecretCommand
from dashboard.providers.values import IssuedSecret


class CutoverFlow(SecretFlow[Cutover]):
    """The secret goes to the command, or if there is none, to the operator who asked for it."""

    def __init__(self, holder: Cutover, command: SecretCommand | None = None) -> None:
        super().__init__(holder)
        self.command = command

    def accept_secret(self, call: Operation, issued: IssuedSecret) -> bool:
        cutover, now = self.holder, clock.now()
        if cutover.closed_at and not _reopen(cutover, call):
            return False
        cutover.secret_expires_at = now + KEPT_FOR
        cutover.rotated_at, cutover.provider_rotated_at = now, issued.issued_at
        cutover.shown_at = cutover.stored_at = cutover.taken_by = cutover.command_error = None
        cutover.command_deadline = self.command.deadline() if self.command else None
        cutover.stored_by_command = False
        return True

    def accept_endpoint(self, endpoint: Endpoint) -> None:
        if self.holder.closed_at is None and queries.open_cutover(endpoint):
            self.holder.end(
                self.holder.started_by, CutoverEnding.UNVERIFIED
            )  # Someone is already getting it a secret.

    def give_up(self) -> None:
        if self.holder.closed_at is None:
            self.holder.end(self.holder.started_by, CutoverEnding.ABANDONED)


def require_no_command(cutover: Cutover) -> None:
    """Two runs could finish in either order, and leave a dead secret in the store."""
    if cutover.command_running:
        raise UserError(_("The secret command is still running. Wait for it to finish."))


@transaction()
def take(cutover: Cutover, actor: str, seen: Seen = UNSEEN) -> None:
    """Let an operator see a secret that no person was given, and that has not been stored."""
    lock(Cutover, cutover.id)
    seen.require(_("This checklist"), call=cutover.secret_call_id)
    if not cutover.can_be_taken:
        raise Stale(_("No secret is waiting to be stored, so none was shown."))
    if cutover.taken_by != actor:
        cutover.taken_by, cutover.shown_at = actor, None
        note(cutover, actor, "secret.take")


def reveal(cutover: Cutover, actor: str) -> str | None:
    """The secret, for whoever made the call or has taken it. Every view is audited."""
    if not cutover.shows_secret_to(actor):
        return None
    with transaction():
        lock(Cutover, cutover.id)
        if not (cutover.shows_secret_to(actor) and cutover.secret):
            return None
        cutover.shown_at = clock.now()
        note(cutover, actor, "secret.view")
        return unseal(cutover.secret)


@transaction()
def confirm_stored(cutover: Cutover, actor: str, seen: Seen = UNSEEN) -> None:
    """Wipe Hookwatch's copy. The page must have shown this very secret."""
    lock(Cutover, cutover.id)
    if cutover.call is None or not cutover.answered or not seen.matches(call=cutover.call.id):
        raise Stale(_("The secret was rotated again since that page was loaded. Do not use the earlier one."))
    if cutover.stored_at:
        return
    if cutover.holds_secret and not cutover.shows_secret_to(actor) and not cutover.awaits_command:
        raise UserError(
            _(
                "Only %(actor)s can see the secret, so only they can confirm that it is stored.",
                actor=cutover.call.actor,
            )
        )
    if cutover.holds_secret and not (cutover.shown_at and cutover.shows_secret_to(actor)):
        raise UserError(_("The secret had not been shown yet, so it was not deleted. Store it first."))
    cutover.secret, cutover.stored_at = None, clock.now()
    note(cutover, actor, "secret.confirm_stored", messages.secret_wiped())


@transaction()
def wipe_expired() -> None:
    due = sa.select(Cutover).where(Cutover.secret.is_not(None), Cutover.secret_expires_at <= clock.now())
    for cutover in db.session.scalars(due.with_for_update()).all():
        if cutover.secret_expired:
            cutover.secret = None
            note(cutover, HOOKWATCH, "secret.wipe", messages.secret_expired())


def note(
    cutover: Cutover,
    actor: str,
    action: str,
    detail: Message | None = None,
    outcome: Outcome = Outcome.SUCCEEDED,
) -> None:
    """Add an entry about the cutover to the audit log."""
    target = cutover.endpoint.provider_id if cutover.endpoint else cutover.label
    audit.record(actor, action, target, outcome=outcome, detail=detail, connection_id=cutover.connection_id)


def _reopen(cutover: Cutover, call: Operation) -> bool:
    """Reopen a checklist that was given up on, unless another has rotated the secret since."""
    same_endpoint = sa.select(Cutover).filter_by(endpoint=cutover.endpoint)
    others = db.session.scalars(same_endpoint.where(Cutover.id != cutover.id)).all()
    if any(other.call and other.call.id > call.id for other in others):
        return False
    for other in others:
        if other.closed_at is None:
            other.end(HOOKWATCH, CutoverEnding.ABANDONED)
    db.session.flush()
    cutover.closed_at = cutover.closed_by = cutover.ending = cutover.cleared_at = cutover.cleared_by = None
    return True
