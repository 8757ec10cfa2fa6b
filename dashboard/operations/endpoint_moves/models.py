"""An endpoint's move. It stores who began it and where it leads: each step's state is read from other facts."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.core.messages import Message
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation.models import Cutover


class MoveEnding(StrEnum):
    DONE = "done"
    ABANDONED = "abandoned"


class MoveStep(StrEnum):
    """In order."""

    REGISTER = "register"
    STORE = "store"
    VERIFY = "verify"
    DRAIN = "drain"
    DEACTIVATE = "deactivate"
    REPLAY = "replay"
    FINISH = "finish"
    CLOSED = "closed"


class EndpointMove(Model):
    __tablename__ = "endpoint_moves"
    __table_args__ = (
        partial_index("uq_endpoint_moves_open", "old_id", where="closed_at IS NULL", unique=True),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    old_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    registration_id: Mapped[int | None] = mapped_column(sa.ForeignKey("cutovers.id"))
    """The cutover that registers the new endpoint."""
    chosen_id: Mapped[int | None] = mapped_column(sa.ForeignKey("endpoints.id"))
    """The new endpoint, if it had been registered already."""
    started_by: Mapped[str]
    started_at: Mapped[datetime]
    closed_at: Mapped[datetime | None]
    closed_by: Mapped[str | None]
    ending: Mapped[MoveEnding | None]
    left_behind: Mapped[Message | None]
    """How many cancelled deliveries it was finished without, and why."""

    old: Mapped[Endpoint] = relationship(foreign_keys=old_id, lazy="joined")
    chosen: Mapped[Endpoint | None] = relationship(foreign_keys=chosen_id, lazy="joined")
    registration: Mapped[Cutover | None] = relationship(lazy="joined")

    @property
    def new(self) -> Endpoint | None:
        return self.registration.endpoint if self.registration else self.chosen

    @property
    def has_destination(self) -> bool:
        """False again once its registration has come to nothing, or its new endpoint is out of use."""
        if self.new:
            return not self.new.out_of_use
        return self.registration is not None and self.registration.closed_at is None

    @property
    def unproven(self) -> bool:
        """It has no new endpoint at which a delivery has succeeded."""
        return not (self.has_destination and self.new and self.new.last_success_at)

    @property
    def shown(self) -> dict[str, object]:
        """What a page must have shown for its buttons to act."""
        return {
            "registration": self.registration_id,
            "chosen": self.chosen_id,
            "old_in_use": not self.old.out_of_use,
        }
