"""What is synced, when it is next due, and how the last passes went."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.core.messages import Message
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync.ageing import Retention


class PassKind(StrEnum):
    ENDPOINTS = "endpoints"
    QUICK = "quick"
    FULL = "full"


class SyncTask(Model):
    """One kind of pass over one endpoint, or over a connection's list of them. Each runs by itself."""

    __tablename__ = "sync_tracks"
    __table_args__ = (
        sa.UniqueConstraint("endpoint_id", "kind"),
        partial_index("uq_sync_tracks_list", "connection_id", where="endpoint_id IS NULL", unique=True),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    endpoint_id: Mapped[int | None] = mapped_column(sa.ForeignKey("endpoints.id"))
    kind: Mapped[PassKind]
    created_at: Mapped[datetime]
    due_at: Mapped[datetime]
    requested: Mapped[bool] = mapped_column(default=False)
    """Someone pressed "Sync now", and no pass has begun since."""
    started_at: Mapped[datetime | None]
    """When the last pass began, however it ended."""
    running_since: Mapped[datetime | None]
    completed_at: Mapped[datetime | None]
    """When the last complete pass began: the mirror is at least that new."""
    interval: Mapped[float] = mapped_column(sa.Double, default=0)
    """The seconds that the last complete pass was stretched to. Until then, how long the first may wait."""
    least_interval: Mapped[float] = mapped_column(sa.Double, server_default="0")
    """What that would be with no download budget."""
    error: Mapped[Message | None]
    unreadable: Mapped[int] = mapped_column(default=0)
    unreadable_example: Mapped[Message | None]
    missing: Mapped[int] = mapped_column(server_default="0")
    """The known rows that the full list lacks, less those that aged out or were accepted as lost."""
    delayed: Mapped[int] = mapped_column(server_default="0")
    """The new rows that it lacks, and that may yet appear."""
    empty: Mapped[bool] = mapped_column(server_default=sa.false())
    """It had no row at all, though the endpoint has a history."""
    retention: Mapped[Retention | None] = mapped_column(sa.JSON(none_as_null=True))
    """None until a full list has been compared with the mirror."""
    doubted_at: Mapped[datetime | None]
    """The mirror may lack something, until a full pass that begins after this time is complete."""

    connection: Mapped[Connection] = relationship()
    endpoint: Mapped[Endpoint | None] = relationship()

    @property
    def held_back(self) -> bool:
        """The download budget makes it wait longer than it otherwise would."""
        return self.interval > self.least_interval > 0


class Pass(Model):
    """One run of a task, with what it cost."""

    __tablename__ = "sync_passes"

    id: Mapped[int] = mapped_column(sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)
    task_id: Mapped[int] = mapped_column(sa.ForeignKey("sync_tracks.id"), index=True)
    started_at: Mapped[datetime]
    seconds: Mapped[float] = mapped_column(sa.Double)
    """Less the time that it waited for the request budget."""
    requests: Mapped[int]
    bytes: Mapped[int] = mapped_column(sa.BigInteger)
    rows: Mapped[int]
    written: Mapped[int]
    unreadable: Mapped[int]
    error: Mapped[Message | None]

    task: Mapped[SyncTask] = relationship()


class Use(StrEnum):
    """What a download was for."""

    FULL = "full"
    EXTRA = "extra"
    """Full passes ahead of their time: for "Sync now", a doubt, an alert or a rotation."""
    QUICK = "quick"
    """With the lists of endpoints."""
    JOBS = "jobs"


class Download(Model):
    """The bytes that came from a connection's provider in one hour, for one use."""

    __tablename__ = "downloads"

    connection_id: Mapped[int] = mapped_column(
        sa.ForeignKey("connections.id", ondelete="CASCADE"), primary_key=True
    )
    hour: Mapped[int] = mapped_column(primary_key=True)
    """Hours since 1970."""
    use: Mapped[Use] = mapped_column(primary_key=True)
    bytes: Mapped[int] = mapped_column(sa.BigInteger)
