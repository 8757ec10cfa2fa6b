"""Rows that lists lack, dismissed deliveries, and the download budget."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("deliveries", sa.Column("absence", sa.String(length=32), nullable=True))
    op.add_column("deliveries", sa.Column("absent_since", sa.BigInteger(), nullable=True))
    op.create_index(
        "ix_deliveries_by_absence",
        "deliveries",
        ["endpoint_id", "absence"],
        sqlite_where=sa.text("absence IS NOT NULL"),
        postgresql_where=sa.text("absence IS NOT NULL"),
    )

    op.add_column("sync_tracks", sa.Column("started_at", sa.BigInteger(), nullable=True))
    op.add_column("sync_tracks", sa.Column("least_interval", sa.Double(), nullable=False, server_default="0"))
    op.add_column("sync_tracks", sa.Column("missing", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("sync_tracks", sa.Column("delayed", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE sync_tracks SET started_at = completed_at")

    op.create_table(
        "delivery_dismissals",
        sa.Column("delivery_id", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(length=32), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["delivery_id"], ["deliveries.id"], name="fk_delivery_dismissals_delivery_id"
        ),
        sa.PrimaryKeyConstraint("delivery_id", name="pk_delivery_dismissals"),
    )

    op.create_table(
        "downloads",
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.Column("hour", sa.Integer(), nullable=False),
        sa.Column("use", sa.String(length=32), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name="fk_downloads_connection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("connection_id", "hour", "use", name="pk_downloads"),
    )
