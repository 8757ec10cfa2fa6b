"""Audits who read or exported payloads. A refresh or a poll repeats a read, so a read is recorded once an hour."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.audit import actions as audit
from dashboard.core import clock, keyring
from dashboard.core.database import Model, changed_rows, db, upsert
from dashboard.core.transactions import transaction
from dashboard.mirror.events import messages

WINDOW = timedelta(hours=1)
MOST_NAMED = 30
"""In one window, for one reader and route. A laptop that follows the traffic reads every event."""
THE_REST = "more"


class RecentRead(Model):
    """A read that the audit log already has."""

    __tablename__ = "recent_reads"

    actor: Mapped[str] = mapped_column(primary_key=True)
    route: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    """A keyed hash, since it may be an id from a payload."""
    at: Mapped[datetime]


def record_read(actor: str, route: str, target: str, subject: str = "") -> None:
    """`target` goes into the entry. `subject` tells reads of one target apart, and is not kept in the clear."""
    now, reader = clock.now(), {"actor": actor, "route": route}
    is_recent = RecentRead.at.between(now - WINDOW, now + clock.SKEW)
    recent = set(db.session.scalars(sa.select(RecentRead.subject).filter_by(**reader).where(is_recent)))
    key = keyring.current().hash(f"{target}\n{subject}".encode(errors="replace"))
    if recent & {key, THE_REST}:
        return
    named = len(recent) < MOST_NAMED
    with transaction():
        changed_rows(sa.delete(RecentRead).where(~is_recent))
        read = upsert(RecentRead).values(**reader, subject=key if named else THE_REST, at=now)
        if changed_rows(read.on_conflict_do_nothing()):
            detail = None if named else messages.many_reads(MOST_NAMED)
            audit.record(actor, "payload.read", target if named else route, detail=detail)


@transaction()
def record_export(actor: str, target: str, *, filtered: bool) -> None:
    """Call it before the first byte is sent, so that an export that is cut off is recorded too."""
    audit.record(actor, "payload.export", target, detail=messages.exported(filtered))
