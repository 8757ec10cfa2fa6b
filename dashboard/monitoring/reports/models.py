"""What an admin expects of a connection's endpoints."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model


class ReportTarget(Model):
    """One limit that each endpoint of a connection should keep to in every month."""

    __tablename__ = "report_targets"

    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"), primary_key=True)
    goal: Mapped[str] = mapped_column(sa.String(32), primary_key=True)
    value: Mapped[str]
    """A decimal number, in its goal's unit."""
