"""Writes the audit log."""

from dashboard.audit.models import Entry, Outcome
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.messages import Message, verbatim
from dashboard.core.text import clip


def record(
    actor: str,
    action: str,
    target: str = "",
    *,
    outcome: Outcome = Outcome.SUCCEEDED,
    detail: Message | None = None,
    connection_id: int | None = None,
) -> None:
    """Add an entry to the caller's transaction, so that the action and its entry are committed together."""
    db.session.add(
        Entry(
            at=clock.now(),
            actor=clip(actor, 320),
            action=action,
            target=clip(target, 320),
            outcome=outcome,
            detail=detail or verbatim(""),
            connection_id=connection_id,
        )
    )
