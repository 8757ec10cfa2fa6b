"""How an admin has set each alert rule. Alerts obey all of it, and `health.limits` reads a few thresholds."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model


class RuleSetting(Model):
    """A rule with no row has its defaults."""

    __tablename__ = "alert_rules"

    rule: Mapped[str] = mapped_column(sa.String(32), primary_key=True)
    enabled: Mapped[bool]
    severity: Mapped[str] = mapped_column(sa.String(32))
    thresholds: Mapped[dict[str, int]] = mapped_column(sa.JSON)
