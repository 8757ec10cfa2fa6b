"""The channels, their outbox and the heartbeat."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.core.encryption import Sealed, WrongKey, fingerprint, unseal
from dashboard.core.messages import Message
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.operations.endpoint_moves.origins import Origins

FAILURES_SHOWN = 3
"""A channel that fails fewer times in a row than this has had a blip."""


def endpoint_key(endpoint: Endpoint) -> str:
    """Unlike the endpoint's row id, it is the same after a restore."""
    return f"{endpoint.connection_id}:{endpoint.provider_id}"


class ChannelState(StrEnum):
    UNTESTED = "untested"
    WORKING = "working"
    PARTLY_WORKING = "partly_working"
    FAILING = "failing"


class Channel(Model):
    """Somewhere that notices go: an Apprise URL, which may list several destinations."""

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
    endpoint_keys: Mapped[list[str]] = mapped_column(sa.JSON, default=list)
    """Those that it is limited to, by `endpoint_key`. Empty for all."""
    severity: Mapped[Severity] = mapped_column(default=Severity.INFO)
    """The least that it is sent."""
    language: Mapped[str] = mapped_column(default="en", server_default="en")
    sent_at: Mapped[datetime | None]
    failures: Mapped[int] = mapped_column(default=0)
    """In a row, of sends that reached none of its destinations."""
    failing_since: Mapped[datetime | None]
    error: Mapped[Message | None]
    retry_at: Mapped[datetime | None]
    removed_at: Mapped[datetime | None]
    """A removed channel has lost its URL, and stays for the sake of its notices."""

    connection: Mapped[Connection | None] = relationship()

    @property
    def readable_url(self) -> str:
        """The URL, or "" once it is lost. One that was sealed with another key stays sealed, and matches none."""
        try:
            return unseal(self.url)
        except WrongKey:
            return self.url

    @property
    def state(self) -> ChannelState:
        if self.error:
            return ChannelState.FAILING if self.failures else ChannelState.PARTLY_WORKING
        return ChannelState.WORKING if self.sent_at else ChannelState.UNTESTED

    @property
    def settings(self) -> dict[str, object]:
        """For a form's `seen`. The URL's digest is of its encrypted form, and so gives nothing away."""
        limits = {
            "severity": self.severity,
            "connection_id": self.connection_id,
            "endpoint_keys": self.endpoint_keys,
        }
        return {"name": self.name, "url": fingerprint(self.url), "language": self.language, **limits}

    def wants(self, alert: Alert, origins: Origins) -> bool:
        """A limit to endpoints holds back only the alerts of other endpoints. Nobody could have chosen a new one."""
        if self.connection_id not in (None, alert.connection_id) or alert.severity.rank > self.severity.rank:
            return False
        return alert.endpoint is None or alert.rule is Rule.REGISTERED or self.covers(alert.endpoint, origins)

    def covers(self, endpoint: Endpoint, origins: Origins) -> bool:
        """A limit to an endpoint follows it when it moves."""
        keys = {endpoint_key(each) for each in (endpoint, *origins.get(endpoint, ()))}
        chosen = not self.endpoint_keys or not keys.isdisjoint(self.endpoint_keys)
        return chosen and self.connection_id in (None, endpoint.connection_id)


class Recipient(Model):
    """A channel that has been told of an open alert, and so must hear its ending."""

    __tablename__ = "alert_recipients"

    alert_id: Mapped[int] = mapped_column(sa.ForeignKey("alerts.id"), primary_key=True)
    channel_id: Mapped[int] = mapped_column(
        sa.ForeignKey("alert_channels.id", ondelete="CASCADE"), primary_key=True
    )
    thread_key: Mapped[str] = mapped_column(primary_key=True)
    """The alert's own, or that of the summary which told the channel."""


class Tone(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"
    RESOLVED = "resolved"
    CLOSED = "closed"

    @property
    def is_ending(self) -> bool:
        return self in (Tone.RESOLVED, Tone.CLOSED)


class NoticeState(StrEnum):
    QUEUED = "queued"
    RETRYING = "retrying"
    REFUSED = "refused"
    PARTLY_SENT = "partly_sent"
    SENT = "sent"
    NOT_SENT = "not_sent"


class Notice(Model):
    """One message for one channel. It is written with the change to its alert, and worded when it is sent."""

    __tablename__ = "alert_notices"
    __table_args__ = (partial_index("ix_alert_notices_waiting", "channel_id", where="sent_at IS NULL"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    channel_id: Mapped[int] = mapped_column(sa.ForeignKey("alert_channels.id", ondelete="CASCADE"))
    alert_id: Mapped[int | None] = mapped_column(sa.ForeignKey("alerts.id"), index=True)
    """None for a summary, and for an alert that a restore has lost."""
    thread_key: Mapped[str]
    """Notices with the same key go in order, and are one thread: a paging service keeps one item for it."""
    tone: Mapped[Tone]
    title: Mapped[Message]
    body: Mapped[Message]
    created_at: Mapped[datetime]
    tries: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime | None]
    """Set once the service or one of its destinations has refused it. After any other failure, the channel's holds."""
    reached: Mapped[str | None] = mapped_column(Sealed)
    """The destinations that have it, if others do not. A destination may be a secret, such as a device's token."""
    sent_at: Mapped[datetime | None]
    dropped_at: Mapped[datetime | None]

    channel: Mapped[Channel] = relationship()

    @property
    def state(self) -> NoticeState:
        if self.sent_at:
            return NoticeState.SENT
        if self.reached:
            return NoticeState.PARTLY_SENT
        if self.dropped_at:
            return NoticeState.NOT_SENT
        if self.retry_at:
            return NoticeState.REFUSED
        return NoticeState.RETRYING if self.tries else NoticeState.QUEUED


class Heartbeat(Model):
    """The monitor that Hookwatch pings. There is at most one."""

    __tablename__ = "heartbeats"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    url: Mapped[str] = mapped_column(Sealed)
    host: Mapped[str]
    due_at: Mapped[datetime]
    pinged_at: Mapped[datetime | None]
    error: Mapped[Message | None]

    @property
    def version(self) -> str:
        """For a form's `seen`. It changes whenever a URL is saved."""
        return fingerprint(self.url)
