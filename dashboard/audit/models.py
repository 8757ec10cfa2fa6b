"""An audit entry."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model
from dashboard.core.messages import Message

HOOKWATCH = "Hookwatch"
OUTSIDE = "outside Hookwatch"
SET_UP_LINK = "set-up link"
UNKNOWN_USER = "unknown user"
COMMAND_LINE = "command line"
SETTINGS = "settings"
SINGLE_SIGN_ON = "single sign-on"


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"
    OBSERVED = "observed"


class Entry(Model):
    __tablename__ = "audit_entries"
    __table_args__ = (sa.Index(None, "action", "at"), sa.Index(None, "actor", "at"))

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(index=True)
    actor: Mapped[str]
    """A name and not a key, so that the entry outlives the user."""
    action: Mapped[str]
    """`subject.verb`, such as `secret.view`. Its words are in labels.py."""
    target: Mapped[str]
    outcome: Mapped[Outcome]
    detail: Mapped[Message]
    connection_id: Mapped[int | None] = mapped_column(sa.ForeignKey("connections.id", ondelete="SET NULL"))
