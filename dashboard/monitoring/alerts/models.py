"""Alerts, their history, and where the checking of each connection stands."""

import secrets
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.orm import Mapped, foreign, mapped_column, relationship

from dashboard.core import clock
from dashboard.core.database import Model, StoredMessage, partial_index
from dashboard.core.messages import Message
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.monitoring.health.targets import Place, Target

CHECK_OVERDUE = timedelta(seconds=60)


_TARGET = TypeAdapter(Target)


class StoredTarget(sa.TypeDecorator[Target]):
    """A target as JSON, or the path that an earlier release stored."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Target | None, dialect: sa.Dialect) -> str | None:
        return _TARGET.dump_json(value, exclude_defaults=True).decode() if value else None

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Target | None:
        if value is None:
            return None
        return _TARGET.validate_json(value) if value.startswith("{") else Target(Place.STORED_PATH, value)


class BlankForNone(StoredMessage):
    """For a column that takes no NULL."""

    cache_ok = True
    should_evaluate_none = True

    def process_bind_param(self, value: Message | None, dialect: sa.Dialect) -> str:
        return super().process_bind_param(value, dialect) or ""

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Message | None:
        return super().process_result_value(value or None, dialect)


class Alert(Model):
    """A finding that people have been told of. It keeps what the finding last said."""

    __tablename__ = "alerts"
    __table_args__ = (
        partial_index(
            "uq_alerts_open", "connection_id", "rule", "subject", where="resolved_at IS NULL", unique=True
        ),
        sa.Index(None, "connection_id", "rule", "subject", "resolved_at"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    rule: Mapped[Rule]
    subject: Mapped[str]
    """Its finding's key: for most, the provider's id of an endpoint."""
    thread_key: Mapped[str] = mapped_column(default=lambda: f"hookwatch-alert-{secrets.token_hex(8)}")
    """What a paging service knows it by. Unlike the id, it is not used again after a restore."""
    severity: Mapped[Severity]
    title: Mapped[Message]
    detail: Mapped[Message]
    outlook: Mapped[Message | None] = mapped_column(BlankForNone, nullable=False)
    """What happens next, such as the countdown."""
    advice: Mapped[Message]
    target: Mapped[Target] = mapped_column("path", StoredTarget)
    since: Mapped[datetime]
    deadline: Mapped[datetime | None]
    """The earliest that the first dead letter can come."""
    memory: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
    """What its rule needs of the last check."""

    opened_at: Mapped[datetime]
    relapses: Mapped[int] = mapped_column(default=0)
    notified_at: Mapped[datetime]
    pending_update: Mapped[Message | None]
    """Something worth another notice, which has not been sent yet."""
    update_notified_at: Mapped[datetime | None]
    repeats: Mapped[bool]
    """Its one reminder is still to come."""
    acknowledged_by: Mapped[str | None]
    muted_at: Mapped[datetime | None]
    muted_until: Mapped[datetime | None]
    cleared_at: Mapped[datetime | None]
    """Since when it has looked well."""
    resolution: Mapped[Message | None]
    resolved_at: Mapped[datetime | None] = mapped_column(index=True)
    recovered: Mapped[bool] = mapped_column(default=False)
    """False for one that ended without being put right, as by a deactivation."""

    connection: Mapped[Connection] = relationship()
    endpoint: Mapped[Endpoint | None] = relationship(
        primaryjoin=lambda: sa.and_(
            foreign(Alert.connection_id) == Endpoint.connection_id,
            foreign(Alert.subject) == Endpoint.provider_id,
            Alert.rule != Rule.JOB_PAUSED,  # A job's number could pass for a provider's id.
            ~Endpoint.is_capture,
        ),
        viewonly=True,
    )
    """The app's endpoint that it is about, if it is about one."""

    @property
    def muted(self) -> bool:
        return self.muted_until is not None and clock.now() < self.muted_until

    @property
    def state(self) -> str:
        if self.resolved_at:
            return "resolved" if self.recovered else "closed"
        if self.cleared_at:
            return "recovering"
        if self.muted:
            return "muted"
        return "acknowledged" if self.acknowledged_by else "open"

    @property
    def spell(self) -> dict[str, object]:
        """For a form's `seen`. A relapse or news is trouble that an earlier reader has not seen."""
        return {"relapses": self.relapses, "news": self.update_notified_at}

    @property
    def mute(self) -> dict[str, object]:
        """For a form's `seen`."""
        return {"muted_until": self.muted_until if self.muted else None}


class HistoryLine(Model):
    """A line of an alert's history."""

    __tablename__ = "alert_steps"

    id: Mapped[int] = mapped_column(primary_key=True)
    alert_id: Mapped[int] = mapped_column(sa.ForeignKey("alerts.id"), index=True)
    at: Mapped[datetime]
    text: Mapped[Message]

    alert: Mapped[Alert] = relationship()


class Watch(Model):
    """Where the checking of one connection stands."""

    __tablename__ = "alert_watches"

    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"), primary_key=True)
    checked_at: Mapped[datetime | None]
    imported: Mapped[bool]
    """What the first import held has been summed up."""
    suspicions: Mapped[dict[str, int]] = mapped_column(sa.JSON)
    """When each trouble that has to last was first seen, in microseconds."""

    @property
    def current(self) -> bool:
        return (at := clock.trusted(self.checked_at)) is not None and clock.now() - at <= CHECK_OVERDUE
