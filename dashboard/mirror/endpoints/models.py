"""An endpoint as last seen at the provider, its changes and its suspensions."""

from datetime import datetime
from enum import StrEnum, auto
from functools import lru_cache
from urllib.parse import urlsplit

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.core.i18n import _
from dashboard.mirror.connections.models import Connection
from dashboard.providers.values import EndpointStatus

LABEL_LENGTH = 60


class Endpoint(Model):
    __tablename__ = "endpoints"
    __table_args__ = (sa.UniqueConstraint("provider_id", "connection_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    provider_id: Mapped[str]
    url: Mapped[str]
    status: Mapped[EndpointStatus]
    event_types: Mapped[list[str] | None] = mapped_column(sa.JSON(none_as_null=True))
    """None where it gets every event."""
    created_at: Mapped[datetime]
    first_seen_at: Mapped[datetime]
    is_capture: Mapped[bool] = mapped_column(default=False)
    """It is Hookwatch's own, so it stays out of the app's health and its unresolved dead letters."""
    secret_set_at: Mapped[datetime | None]
    """Known only for a secret that was issued through Hookwatch."""
    last_success_at: Mapped[datetime | None]
    counted_until: Mapped[datetime | None]
    """When the last complete full pass began. Rates and silence count up to here."""
    seen_active_at: Mapped[datetime | None]
    retired_at: Mapped[datetime | None]
    """When an operator took it out of use, where the provider cannot deactivate it."""
    name: Mapped[str] = mapped_column(default="")
    owner: Mapped[str] = mapped_column(default="")
    runbook_url: Mapped[str] = mapped_column(default="")

    connection: Mapped[Connection] = relationship()

    @property
    def active(self) -> bool:
        return self.status is EndpointStatus.ACTIVE

    @property
    def out_of_use(self) -> bool:
        return self.status is EndpointStatus.INACTIVE or self.retired_at is not None

    @property
    def host(self) -> str:
        return host_and_path(self.url).partition("/")[0] or self.provider_id

    @property
    def label(self) -> str:
        """What pages and notices call it."""
        return self.name or self.address

    @property
    def address(self) -> str:
        """The URL less its credentials and query, which may be secrets."""
        if self.is_capture:
            return _("capture at %(host)s", host=self.host)
        name = host_and_path(self.url) or self.provider_id
        if len(name) > LABEL_LENGTH:
            name = f"{name[: LABEL_LENGTH - 16]}…{name[-15:]}"
        if "?" in self.url:  # The query may be all that differs.
            return f"{name} ({self.provider_id[-4:]})"
        return name


class ChangeKind(StrEnum):
    """The values are also the audit log's actions."""

    REGISTERED = "endpoint.register"
    DEACTIVATED = "endpoint.deactivate"
    REACTIVATED = "endpoint.reactivate"
    SUSPENDED = "endpoint.suspend"
    BECAME_UNKNOWN = "endpoint.change_status"


class EndpointChange(Model):
    """An endpoint appeared, or its status changed. What a first import finds is not a change."""

    __tablename__ = "endpoint_changes"
    __table_args__ = ({"sqlite_autoincrement": True},)  # Alerts remember the last id that they have seen.

    id: Mapped[int] = mapped_column(primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), index=True)
    kind: Mapped[ChangeKind]
    outside: Mapped[bool]
    """No call from Hookwatch explains it."""
    seen_at: Mapped[datetime]

    endpoint: Mapped[Endpoint] = relationship()


class BlindSpot(StrEnum):
    """A reason why capture may lack some of what a suspension threw away."""

    CAPTURE_OFF = auto()
    PARTLY_COVERED = auto()
    NOT_SUBSCRIBED = auto()
    CAPTURE_SUSPENDED = auto()
    REQUESTS_REFUSED = auto()
    EXPIRED = auto()
    RESTORED = auto()


class Suspension(Model):
    """A time in which the provider threw an endpoint's events away. Every time is by Hookwatch's clock."""

    __tablename__ = "suspensions"
    __table_args__ = (
        partial_index("uq_suspensions_ongoing", "endpoint_id", where="ended_by IS NULL", unique=True),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    began_after: Mapped[datetime | None]
    """None if the endpoint was never seen active before it."""
    began_by: Mapped[datetime]
    last_seen_at: Mapped[datetime]
    ended_by: Mapped[datetime | None]
    recorded_until: Mapped[datetime | None]
    """Each of its events that reached capture before this is a dead letter."""
    blind_spots: Mapped[dict[str, list[str]]] = mapped_column(sa.JSON, default=dict, server_default="{}")
    """Each `BlindSpot`, with the event types that it is limited to."""
    reconciled_at: Mapped[datetime | None]
    """When a person said that they had dealt with what capture could not see."""
    reconciled_by: Mapped[str | None]
    reconciled_note: Mapped[str | None]

    endpoint: Mapped[Endpoint] = relationship()

    @property
    def recorded(self) -> bool:
        """Whether its events are in the queue, as far as it is known to have lasted."""
        return self.recorded_until is not None and self.recorded_until >= (self.ended_by or self.last_seen_at)

    @property
    def awaits_reconciling(self) -> bool:
        return bool(self.blind_spots) and self.reconciled_at is None

    @property
    def in_force(self) -> bool:
        """One whose endpoint has left the provider's list, or is retired, has no known end and is not in force."""
        suspended = self.endpoint.status is EndpointStatus.SUSPENDED and not self.endpoint.retired_at
        return suspended and self.ended_by is None

    @property
    def progress(self) -> dict[str, object]:
        """What a page must have shown for it to be reconciled, or reopened."""
        return {
            "ended": self.ended_by,
            "blind_spots": sorted(self.blind_spots),
            "reconciled": self.reconciled_at,
        }

    def reopen(self) -> None:
        self.reconciled_at = self.reconciled_by = self.reconciled_note = None


@lru_cache(maxsize=1024)  # Every row of a list names its endpoint.
def host_and_path(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return parts.netloc.rpartition("@")[2] + parts.path.rstrip("/") if parts.netloc else ""
