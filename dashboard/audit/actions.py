"""Writes the audit log."""

from collections.abc import Sequence

from dashboard.audit import tallies
from dashboard.audit.models import Entry, Outcome
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.messages import Message, verbatim
from dashboard.core.text import clip


def record(
    actor: str,
    action: str,
    target: str | Sequence[str] = "",
    *,
    outcome: Outcome = Outcome.SUCCEEDED,
    detail: Message | None = None,
    connection_id: int | None = None,
    job_id: int | None = None,
    alert_id: int | None = None,
) -> None:
    """Add an entry to the caller's transaction, so that the action and its entry are committed together.

    A target is a name or a provider's id, never a phrase. Several targets get an entry each.
    """
    entries = [
        Entry(
            at=clock.now(),
            actor=clip(actor, 320),
            action=action,
            target=clip(each, 320),
            outcome=outcome,
            detail=detail or verbatim(""),
            connection_id=connection_id,
            job_id=job_id,
            alert_id=alert_id,
        )
        for each in ([target] if isinstance(target, str) else target)
    ]
    if job_id and entries and entries[0].is_part_of_job:
        for entry in entries if tallies.has_any(job_id) else entries[1:]:
            entry.folded = True
        tallies.add(entries[0], len(entries))
    db.session.add_all(entries)
