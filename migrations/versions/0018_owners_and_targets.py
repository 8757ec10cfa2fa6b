"""An endpoint's name, owner and runbook, a channel's endpoints, and a connection's thresholds and targets."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    for name in ("name", "owner", "runbook_url"):
        op.add_column("endpoints", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "alert_channels", sa.Column("endpoint_keys", sa.JSON(), nullable=False, server_default="[]")
    )
    for table, key, value in (
        ("connection_thresholds", "rule", sa.Column("thresholds", sa.JSON(), nullable=False)),
        ("report_targets", "goal", sa.Column("value", sa.Text(), nullable=False)),
    ):
        op.create_table(
            table,
            sa.Column("connection_id", sa.Integer(), nullable=False),
            sa.Column(key, sa.String(32), nullable=False),
            value,
            sa.ForeignKeyConstraint(["connection_id"], ["connections.id"], name=f"fk_{table}_connection_id"),
            sa.PrimaryKeyConstraint("connection_id", key, name=f"pk_{table}"),
        )
