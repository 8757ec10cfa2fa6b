"""The steps of the setup guide, and which of them an admin has skipped."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model


class SetupStep(StrEnum):
    """In their order."""

    CONNECTION = "connection"
    CHANNEL = "channel"
    CAPTURE = "capture"

    @property
    def optional(self) -> bool:
        return self is not SetupStep.CONNECTION


class SkippedStep(Model):
    """Only a skip is stored. Whether a step is done follows from the connections, channels and captures."""

    __tablename__ = "skipped_setup_steps"

    step: Mapped[SetupStep] = mapped_column(primary_key=True)
    skipped_by: Mapped[str]
    skipped_at: Mapped[datetime]
