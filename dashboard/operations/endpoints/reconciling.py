"""Closes by hand a suspension whose events capture could not all see. Nothing here reaches the provider."""

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import lock
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message, verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.dismissals import read_reason
from dashboard.mirror.endpoints.models import Suspension


@transaction()
def close(suspension: Suspension, note: str, actor: str, seen: Seen = UNSEEN) -> None:
    note = read_reason(note)
    _lock_as_seen(suspension, seen)
    if suspension.in_force:
        raise UserError(_("The endpoint is still suspended, and still loses events. Reactivate it first."))
    if not suspension.awaits_reconciling:
        raise UserError(_("This suspension has nothing left to reconcile."))
    suspension.reconciled_at, suspension.reconciled_by, suspension.reconciled_note = clock.now(), actor, note
    _record(suspension, actor, "suspension.reconcile", verbatim(note))


@transaction()
def reopen(suspension: Suspension, actor: str, seen: Seen = UNSEEN) -> None:
    _lock_as_seen(suspension, seen)
    if suspension.reconciled_at:
        suspension.reopen()
        _record(suspension, actor, "suspension.reopen")


def _lock_as_seen(suspension: Suspension, seen: Seen) -> None:
    lock(Connection, suspension.endpoint.connection_id)
    seen.require(_("The suspension"), **suspension.progress)


def _record(suspension: Suspension, actor: str, action: str, note: Message | None = None) -> None:
    endpoint = suspension.endpoint
    audit.record(actor, action, endpoint.provider_id, detail=note, connection_id=endpoint.connection_id)
