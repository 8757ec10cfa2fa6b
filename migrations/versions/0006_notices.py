"""Channels have unique names and outlive their removal, and each open alert knows who was told of it."""

from itertools import count

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

MAX_NAME = 60
TOLD_OF_OPEN_ALERTS = """
    INSERT INTO alert_recipients (alert_id, channel_id, summary)
    SELECT a.id, c.id, '' FROM alerts a CROSS JOIN alert_channels c
    WHERE a.resolved_at IS NULL AND (
        EXISTS (SELECT 1 FROM alert_notices n WHERE n.alert_id = a.id AND n.channel_id = c.id)
        OR (
            COALESCE(c.connection_id, a.connection_id) = a.connection_id
            AND (a.severity IN ('critical', c.severity) OR c.severity = 'info')
        )
    )
"""


def upgrade() -> None:
    op.add_column("alerts", sa.Column("muted_at", sa.BigInteger(), nullable=True))
    op.add_column("alert_channels", sa.Column("removed_at", sa.BigInteger(), nullable=True))
    op.add_column("alert_notices", sa.Column("summary", sa.Text(), nullable=True))
    op.add_column("alert_notices", sa.Column("retry_at", sa.BigInteger(), nullable=True))
    op.add_column("alert_notices", sa.Column("dropped_at", sa.BigInteger(), nullable=True))
    op.execute("UPDATE alert_notices SET summary = CAST(id AS TEXT) WHERE alert_id IS NULL")

    op.create_table(
        "alert_recipients",
        sa.Column("alert_id", sa.Integer(), nullable=False),
        sa.Column("channel_id", sa.Integer(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name="fk_alert_recipients_alert_id"),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["alert_channels.id"], name="fk_alert_recipients_channel_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("alert_id", "channel_id", "summary", name="pk_alert_recipients"),
    )
    op.execute(TOLD_OF_OPEN_ALERTS)

    _number_twin_channels()
    in_use = sa.text("removed_at IS NULL")
    op.create_index(
        "uq_alert_channels_name",
        "alert_channels",
        ["name"],
        unique=True,
        sqlite_where=in_use,
        postgresql_where=in_use,
    )


def _number_twin_channels() -> None:
    """The oldest keeps its name."""
    database = op.get_bind()
    channels = database.execute(sa.text("SELECT id, name FROM alert_channels ORDER BY id")).all()
    taken, kept = {name.casefold() for _, name in channels}, set()
    for key, name in channels:
        if name.casefold() in kept:
            numbered = (f"{name[: MAX_NAME - len(f' {n}')]} {n}" for n in count(2))
            free = next(each for each in numbered if each.casefold() not in taken)
            taken.add(free.casefold())
            rename = sa.text("UPDATE alert_channels SET name = :name WHERE id = :id")
            database.execute(rename, {"name": free, "id": key})
        kept.add(name.casefold())
