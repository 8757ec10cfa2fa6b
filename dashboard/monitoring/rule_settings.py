"""How an admin has set each alert rule. Alerts obey all of it, and `health.limits` reads a few thresholds."""

from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model, db
from dashboard.mirror.connections.models import Connection


class RuleSetting(Model):
    """A rule with no row has its defaults."""

    __tablename__ = "alert_rules"

    rule: Mapped[str] = mapped_column(sa.String(32), primary_key=True)
    enabled: Mapped[bool]
    severity: Mapped[str] = mapped_column(sa.String(32))
    thresholds: Mapped[dict[str, int]] = mapped_column(sa.JSON)


class ConnectionThresholds(Model):
    """Those of a rule's thresholds that differ on one connection."""

    __tablename__ = "connection_thresholds"

    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"), primary_key=True)
    rule: Mapped[str] = mapped_column(sa.String(32), primary_key=True)
    thresholds: Mapped[dict[str, int]] = mapped_column(sa.JSON)


_THRESHOLDS: sa.Executable = sa.union_all(
    sa.select(RuleSetting.rule, RuleSetting.thresholds, sa.literal_column("0").label("precedence")),
    sa.select(ConnectionThresholds.rule, ConnectionThresholds.thresholds, sa.literal_column("1")).where(
        ConnectionThresholds.connection_id == sa.bindparam("connection")
    ),
).order_by("precedence")


def thresholds(connection: Connection | None) -> defaultdict[str, dict[str, int]]:
    """By rule, the thresholds that an admin has set. A connection's own come before those for all."""
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for row in db.session.execute(_THRESHOLDS, {"connection": connection.id if connection else None}):
        found[row.rule] |= row.thresholds
    return found
