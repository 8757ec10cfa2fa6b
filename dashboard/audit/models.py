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

CALLS = ("delivery.redeliver", "event.replay")
"""The actions of which a job has one for each event."""
UNDO_DISMISSAL = "dead_letter.undo_dismiss"


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"
    OBSERVED = "observed"


class Entry(Model):
    __tablename__ = "audit_entries"
    __table_args__ = (
        sa.Index(None, "action", "at"),
        sa.Index(None, "actor", "at"),
        sa.Index(None, "folded", "at"),
        sa.Index(None, "job_id", "at"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(index=True)
    actor: Mapped[str]
    """A name and not a key, so that the entry outlives the user."""
    action: Mapped[str]
    """`subject.verb`, such as `secret.view`. Its words are in labels.py."""
    target: Mapped[str]
    """A name or a provider's id. For a job or an alert it is empty, or a phrase that an earlier release stored."""
    outcome: Mapped[Outcome]
    detail: Mapped[Message]
    connection_id: Mapped[int | None] = mapped_column(sa.ForeignKey("connections.id", ondelete="SET NULL"))
    job_id: Mapped[int | None]
    alert_id: Mapped[int | None]
    """Neither is a foreign key, since a restore keeps the log and may lose the job or the alert."""
    folded: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """The first entry of its job stands for it on the page."""

    @property
    def is_part_of_job(self) -> bool:
        """Undoing a dismissal is a new decision, which may come months later."""
        return self.job_id is not None and self.action != UNDO_DISMISSAL

    @property
    def leads_job(self) -> bool:
        return self.is_part_of_job and not self.folded

    @property
    def is_about_job(self) -> bool:
        """About the whole of it, and not one of its events."""
        return self.job_id is not None and self.public_target == f"job {self.job_id}"

    @property
    def public_target(self) -> str:
        """For CSV and the API, which are not translated."""
        if self.alert_id:
            return f"Alert {self.alert_id}"
        return self.target or (f"job {self.job_id}" if self.job_id else "")
