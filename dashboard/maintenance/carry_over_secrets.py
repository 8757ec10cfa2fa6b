"""Carries over the rotations and captures since a backup, so that a restore loses no secret."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core import clock
from dashboard.core.database import changed_rows, db, table, upsert
from dashboard.core.encryption import is_lost
from dashboard.ledger import carry_over as ledger
from dashboard.maintenance import messages
from dashboard.mirror.events.models import Capture
from dashboard.operations.rotation.models import Cutover


def carry_secrets(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    """Cutovers and captures keep their ids, which the ledger's keys contain. What they point at may not."""
    call_ids = ledger.carry_endpoint_calls(replaced)
    references = dict.fromkeys(("last_try_id", "earlier_call_id", "secret_call_id"), call_ids)
    references["endpoint_id"] = endpoint_ids
    held = {model: _holding_secrets(model) for model in (Cutover, Capture)}
    changed_rows(sa.update(Cutover).values(closed_at=clock.now()))  # An endpoint has one open at a time.
    for model in held:
        for row in replaced.execute(table(model).select().order_by("id")).mappings():
            values = {**row, **{name: ids[row[name]] for name, ids in references.items() if row[name]}}
            db.session.execute(
                upsert(model).values(values).on_conflict_do_update(index_elements=["id"], set_=values)
            )
    db.session.expire_all()
    for backed_up in held[Cutover]:
        _return_to_cutover(db.session.get_one(Cutover, backed_up["id"]), backed_up)
    for backed_up in held[Capture]:
        _return_to_capture(db.session.get_one(Capture, backed_up["id"]), backed_up)


def _holding_secrets(model: type[Cutover | Capture]) -> list[dict[str, Any]]:
    rows = db.session.execute(table(model).select().where(model.secret.is_not(None)))
    return [row._asdict() for row in rows]


def _return_to_cutover(cutover: Cutover, backed_up: dict[str, Any]) -> None:
    """A secret that was wiped because it was stored, had expired or was in doubt stays wiped."""
    if not (cutover.secret_expired or cutover.stored_at) and _lacks_latest_secret(cutover, backed_up):
        _trust_again(cutover)
        if cutover.answered:
            cutover.secret = backed_up["secret"]


def _return_to_capture(capture: Capture, backed_up: dict[str, Any]) -> None:
    """Capture uses a secret even while it is in doubt."""
    if not capture.stopped_at and _lacks_latest_secret(capture, backed_up):
        _trust_again(capture)
        capture.secret, capture.old_secret = backed_up["secret"], backed_up["old_secret"]


def _lacks_latest_secret(holder: Cutover | Capture, backed_up: dict[str, Any]) -> bool:
    """Whether it has no usable secret, and no later call may have replaced the backup's."""
    call, endpoint = holder.call, holder.endpoint
    if call is None or endpoint is None or call.id != backed_up["secret_call_id"]:
        return False
    unusable = holder.secret is None or is_lost(holder.secret)
    return unusable and not ledger.rotated_after(call, endpoint.provider_id)


def _trust_again(holder: Cutover | Capture) -> None:
    """End the doubt that the loss of the key caused, and no other."""
    if holder.call and holder.call.error == messages.secret_lost():
        ledger.withdraw_doubt(holder.call)
        holder.secret_call_id = holder.call.id
