"""The events that a suspension threw away become dead letters. The next sync records those of past suspensions."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("deliveries", sa.Column("lost_event_id", sa.Text(), nullable=True))
    op.add_column("deliveries", sa.Column("suspension_id", sa.Integer(), nullable=True))
    op.add_column("chains", sa.Column("suspension_id", sa.Integer(), nullable=True))
    op.add_column("suspensions", sa.Column("recorded_until", sa.BigInteger(), nullable=True))
    op.add_column("suspensions", sa.Column("blind_spots", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("suspensions", sa.Column("reconciled_at", sa.BigInteger(), nullable=True))
    op.add_column("suspensions", sa.Column("reconciled_by", sa.Text(), nullable=True))
    op.add_column("suspensions", sa.Column("reconciled_note", sa.Text(), nullable=True))
    _index_where_set("ix_deliveries_by_lost_event", "deliveries", "lost_event_id", "endpoint_id")
    _index_where_set("ix_chains_by_suspension", "chains", "suspension_id", "state", "cause", "occurred_at")


def _index_where_set(name: str, table: str, *columns: str) -> None:
    is_set = sa.text(f"{columns[0]} IS NOT NULL")
    op.create_index(name, table, list(columns), sqlite_where=is_set, postgresql_where=is_set)
