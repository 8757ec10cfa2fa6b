"""The channels, their outbox and the heartbeat."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.core.encryption import Sealed, WrongKey, fingerprint, unseal
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Severity

FAILURES_SHOWN = 3
"""A channel that fails fewer times in a row than this has had a blip."""


class Channel(Model):
    __tablename__ = "alert_channels"
    __table_args__ = (
        partial_index("uq_alert_channels_name", "name", where="removed_at IS NULL", unique=True),
        {"sqlite_autoincrement": True},  # A stale form must never reach another channel.
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    service: Mapped[str]
    url: Mapped[str] = mapped_column(Sealed)
    from_settings: Mapped[bool] = mapped_column(default=False)
    site: Mapped[str | None]
    """Where its admin reached Hookwatch, for links when no public URL is set."""
    connection_id: Mapped[int | None] = mapped_column(sa.ForeignKey("connections.id"))
    severity: Mapped[Severity] = mapped_column(default=Severity.INFO)
    """The least that it is sent."""
    sent_at: Mapped[datetime | None]
    failures: Mapped[int] = mapped_column(default=0)
    failing_since: Mapped[datetime | None]
    error: Mapped[str | None]
    retry_at: Mapped[datetime | None]
    removed_at: Mapped[datetime | None]
    """A removed channel has lost its URL, and stays for the sake of its notices."""

    connection: Mapped[Connection | None] = relationship()

    @property
    def readable_url(self) -> str:
        """One that was sealed with another key stays sealed, and so matches no URL."""
        try:
            return unseal(self.url)
        except WrongKey:
            return self.url

    @property
    def settings(self) -> dict[str, object]:
        """For a form's `seen`. The URL's digest is of its encrypted form, and so gives nothing away."""
        limits = {"severity": self.severity, "connection_id": self.connection_id}
        return {"name": self.name, "url": fingerprint(self.url), **limits}

    def wants(self, alert: Alert) -> bool:
        return self.connection_id in (None, alert.connection_id) and alert.severity.rank <= self.severity.rank


class Recipient(Model):
    """A channel that has been told of an open alert, and so is owed its ending."""

    __tablename__ = "alert_recipients"

    alert_id: Mapped[int] = mapped_column(sa.ForeignKey("alerts.id"), primary_key=True)
    channel_id: Mapped[int] = mapped_column(
        sa.ForeignKey("alert_channels.id", ondelete="CASCADE"), primary_key=True
    )
    summary: Mapped[str] = mapped_column(primary_key=True)
    """The summary that told it, or "" for a notice of the alert's own."""


class Tone(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"
    RESOLVED = "resolved"
    CLOSED = "closed"

    @property
    def is_ending(self) -> bool:
        return self in (Tone.RESOLVED, Tone.CLOSED)


class Notice(Model):
    """One message for one channel. It is written in the transaction that changes its alert."""

    __tablename__ = "alert_notices"
    __table_args__ = (partial_index("ix_alert_notices_waiting", "channel_id", where="sent_at IS NULL"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    channel_id: Mapped[int] = mapped_column(sa.ForeignKey("alert_channels.id", ondelete="CASCADE"))
    alert_id: Mapped[int | None] = mapped_column(sa.ForeignKey("alerts.id"), index=True)
    summary: Mapped[str | None]
    """In place of an alert: what tells one summary from another."""
    tone: Mapped[Tone]
    title: Mapped[str]
    body: Mapped[str]
    created_at: Mapped[datetime]
    tries: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime | None]
    """Set once the service has refused this message. After any other failure, the channel's own time holds."""
    sent_at: Mapped[datetime | None]
    dropped_at: Mapped[datetime | None]

    channel: Mapped[Channel] = relationship()

    @property
    def incident_key(self) -> str:
        return f"hookwatch-alert-{self.alert_id}" if self.alert_id else f"hookwatch-summary-{self.summary}"


class Heartbeat(Model):
    """There is at most one."""

    __tablename__ = "heartbeats"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    url: Mapped[str] = mapped_column(Sealed)
    host: Mapped[str]
    due_at: Mapped[datetime]
    pinged_at: Mapped[datetime | None]
    error: Mapped[str | None]

    @property
    def version(self) -> str:
        """For a form's `seen`. It changes whenever a URL is saved."""
        return fingerprint(self.url)
