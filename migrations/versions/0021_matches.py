"""Matches are stored. The tables start empty: with no progress on record, the worker matches every event."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def points_at(table: str, column: str, parent: str, ondelete: str | None = None) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=f"fk_{table}_{column}", ondelete=ondelete)


def upgrade() -> None:
    op.create_table(
        "delivery_matches",
        sa.Column("delivery_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("status", sa.String(length=32), nullable=False),
        sa.Column("candidates", sa.Integer(), nullable=False),
        sa.Column("event_id", sa.Integer()),
        points_at("delivery_matches", "delivery_id", "deliveries", "CASCADE"),
        points_at("delivery_matches", "event_id", "events", "SET NULL"),
        sa.PrimaryKeyConstraint("delivery_id", name="pk_delivery_matches"),
    )
    unique = sa.text("event_id IS NOT NULL")
    op.create_index(
        "ix_delivery_matches_by_event",
        "delivery_matches",
        ["event_id"],
        sqlite_where=unique,
        postgresql_where=unique,
    )
    op.create_table(
        "event_matches",
        sa.Column("event_id", sa.Integer(), nullable=False),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("doubt", sa.String(length=32)),
        points_at("event_matches", "event_id", "events", "CASCADE"),
        points_at("event_matches", "endpoint_id", "endpoints"),
        sa.PrimaryKeyConstraint("event_id", "endpoint_id", name="pk_event_matches"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "match_progress",
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("capture_id", sa.Integer(), nullable=False),
        sa.Column("settled_until", sa.BigInteger(), nullable=False),
        points_at("match_progress", "endpoint_id", "endpoints"),
        points_at("match_progress", "capture_id", "captures"),
        sa.PrimaryKeyConstraint("endpoint_id", "capture_id", name="pk_match_progress"),
    )
    op.create_table(
        "stale_periods",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.Column("endpoint_id", sa.Integer()),
        sa.Column("starts_at", sa.BigInteger(), nullable=False),
        sa.Column("ends_at", sa.BigInteger(), nullable=False),
        points_at("stale_periods", "connection_id", "connections", "CASCADE"),
        points_at("stale_periods", "endpoint_id", "endpoints"),
        sa.PrimaryKeyConstraint("id", name="pk_stale_periods"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_stale_periods_connection_id_starts_at", "stale_periods", ["connection_id", "starts_at"]
    )
