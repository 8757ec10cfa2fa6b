"""Carries data across one redirect. It may be secret or long, so it waits in the database and not in a cookie."""

import json
import secrets
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core import clock
from dashboard.core.database import Model, changed_rows, db
from dashboard.core.encryption import Sealed, fingerprint, seal, unseal
from dashboard.core.transactions import transaction

LIFETIME = timedelta(minutes=5)


class Handover(Model):
    __tablename__ = "handovers"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[str] = mapped_column(Sealed)
    expires_at: Mapped[datetime]


@transaction()
def leave(content: dict[str, Any]) -> str:
    """Store the content, and return the ticket that collects it."""
    ticket = secrets.token_urlsafe(16)
    sealed = seal(json.dumps(content))
    db.session.add(
        Handover(fingerprint=fingerprint(ticket), content=sealed, expires_at=clock.now() + LIFETIME)
    )
    return ticket


@transaction(keep_loaded=True)  # It runs as a page is drawn.
def collect(ticket: str) -> dict[str, Any]:
    """Take the content. A second time, or after `LIFETIME`, there is nothing."""
    waiting = sa.delete(Handover).filter_by(fingerprint=fingerprint(ticket))
    sealed = db.session.scalar(waiting.where(Handover.expires_at > clock.now()).returning(Handover.content))
    return json.loads(unseal(sealed)) if sealed else {}


@transaction()
def drop_expired() -> None:
    changed_rows(
        sa.delete(Handover).where(~Handover.expires_at.between(clock.now(), clock.horizon() + LIFETIME))
    )
