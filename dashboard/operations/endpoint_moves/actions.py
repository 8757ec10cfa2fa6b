"""Begins, steers and closes an endpoint's move. Its calls to the provider are those of any endpoint."""

from collections.abc import Sequence

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.clients import require_writable
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.dismissals import read_reason
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.endpoint_moves import messages, queries
from dashboard.operations.endpoint_moves.models import EndpointMove, MoveEnding, MoveStep
from dashboard.operations.endpoint_moves.progress import MoveProgress
from dashboard.operations.endpoints import registering
from dashboard.operations.rotation.models import Cutover
from dashboard.providers.profile import Capability


@transaction()
def begin(old: Endpoint, actor: str) -> EndpointMove:
    """The endpoint's unfinished move, or a new one. This changes nothing at the provider."""
    require_writable(old.connection)
    if old.is_capture:
        raise UserError(_("This endpoint is Hookwatch’s own. An admin turns it off from the Capture page."))
    lock(Connection, old.connection_id)
    if move := queries.open_move(old):
        return move
    db.session.add(move := EndpointMove(old=old, started_by=actor, started_at=clock.now()))
    note(move, actor, "endpoint_move.begin")
    return move


def register(move: EndpointMove, url: str, nonce: str, actor: str, event_types: Sequence[str] = ()) -> None:
    """The move gets its registration in the transaction that claims the call, so two people make only one."""

    def adopt(cutover: Cutover) -> None:
        _require_no_destination(move)
        move.registration, move.chosen = cutover, None
        note(move, actor, "endpoint_move.choose", messages.to(cutover.label))

    registering.register(move.old.connection, url, nonce, actor, event_types, on_claim=adopt)


@transaction()
def choose(move: EndpointMove, provider_id: str, actor: str, seen: Seen = UNSEEN) -> None:
    """Lead the move to an endpoint that is registered already."""
    lock_as_seen(move, seen)
    _require_no_destination(move)
    new = next(
        (each for each in queries.possible_destinations(move) if each.provider_id == provider_id), None
    )
    if new is None:
        raise BadInput(_("Choose another active endpoint of this connection."))
    move.registration, move.chosen = None, new
    note(move, actor, "endpoint_move.choose", messages.to(new.address))


@transaction()
def retire(move: EndpointMove, actor: str, seen: Seen = UNSEEN) -> None:
    """Where the provider cannot deactivate an endpoint, take the operator's word that it is out of use."""
    lock_as_seen(move, seen)
    if move.old.connection.can(Capability.DEACTIVATE):
        raise UserError(_("This endpoint can be deactivated, so deactivate it."))
    if MoveProgress(move).step not in (MoveStep.DRAIN, MoveStep.DEACTIVATE):
        raise UserError(_("Finish setting up the new endpoint first."))
    move.old.retired_at = clock.now()
    note(move, actor, "endpoint.retire")


@transaction()
def finish(move: EndpointMove, actor: str, reason: str = "", seen: Seen = UNSEEN) -> None:
    """Leaving cancelled deliveries behind takes a reason."""
    lock_as_seen(move, seen)
    progress = MoveProgress(move)
    if not (progress.has_passed(MoveStep.DEACTIVATE) and progress.can_finish):
        raise Stale(_("A step is still open, so the move was not finished."))
    if progress.cancelled:
        seen.require(_("The backlog"), cancelled=progress.cancelled)
        move.left_behind = messages.left_behind(progress.cancelled, read_reason(reason))
    if new := move.new:
        _hand_over(move.old, new)
    _close(move, actor, MoveEnding.DONE, "endpoint_move.finish")


@transaction()
def abandon(move: EndpointMove, actor: str, seen: Seen = UNSEEN) -> None:
    """Put the checklist away. A new secret stays with its cutover, which has a checklist of its own."""
    lock_as_seen(move, seen)
    move.old.retired_at = None
    _close(move, actor, MoveEnding.ABANDONED, "endpoint_move.abandon")


def lock_as_seen(move: EndpointMove, seen: Seen) -> None:
    """Take the lock that also guards registrations and statuses, and refuse a move that is closed or has changed."""
    lock(Connection, move.old.connection_id)
    _require_open(move)
    seen.require(_("This move"), **move.shown)


def note(move: EndpointMove, actor: str, action: str, detail: Message | None = None) -> None:
    audit.record(actor, action, move.old.provider_id, detail=detail, connection_id=move.old.connection_id)


def _hand_over(old: Endpoint, new: Endpoint) -> None:
    """The new endpoint keeps what it has been given. No two share a name, so the old one gives its name up."""
    new.owner, new.runbook_url = new.owner or old.owner, new.runbook_url or old.runbook_url
    if not new.name:
        new.name, old.name = old.name, ""


def _require_open(move: EndpointMove) -> None:
    if move.closed_at:
        raise Stale(_("%(actor)s has closed this move, so nothing was done.", actor=move.closed_by))


def _require_no_destination(move: EndpointMove) -> None:
    _require_open(move)
    if move.has_destination:
        raise Stale(_("This move already has its new endpoint, so nothing was done."))


def _close(move: EndpointMove, actor: str, ending: MoveEnding, action: str) -> None:
    move.closed_at, move.closed_by, move.ending = clock.now(), actor, ending
    note(move, actor, action, move.left_behind)
