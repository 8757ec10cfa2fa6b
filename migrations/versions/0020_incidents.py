"""Incidents, and the marks that say where a history has changed. Every history is marked from its start."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

EVERY_HISTORY = "INSERT INTO changed_histories (endpoint_id, since, version) SELECT id, 0, 1 FROM endpoints"


def points_at(table: str, column: str, parent: str, ondelete: str | None = None) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=f"fk_{table}_{column}", ondelete=ondelete)


def upgrade() -> None:
    op.create_table(
        "changed_slots",
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        points_at("changed_slots", "endpoint_id", "endpoints"),
        sa.PrimaryKeyConstraint("endpoint_id", "slot", name="pk_changed_slots"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "changed_histories",
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        points_at("changed_histories", "endpoint_id", "endpoints"),
        sa.PrimaryKeyConstraint("endpoint_id", name="pk_changed_histories"),
    )
    op.execute(EVERY_HISTORY)

    op.create_table(
        "incidents",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("suspension_id", sa.Integer(), nullable=True),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("last_failure_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("ending", sa.String(length=32), nullable=True),
        sa.Column("from_history", sa.Boolean(), nullable=False),
        sa.Column("alerted_at", sa.BigInteger(), nullable=True),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("merged_into_id", sa.Integer(), nullable=True),
        sa.Column("figures", sa.LargeBinary(), nullable=False),
        sa.Column("cancelled_dismissed", sa.Integer(), nullable=False),
        sa.Column("outstanding", sa.Integer(), nullable=True),
        points_at("incidents", "endpoint_id", "endpoints"),
        points_at("incidents", "merged_into_id", "incidents"),
        points_at("incidents", "suspension_id", "suspensions", "CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_incidents"),
        sa.UniqueConstraint("suspension_id", name="uq_incidents_suspension_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_incidents_by_endpoint", "incidents", ["endpoint_id", "started_at"])
    op.create_index("ix_incidents_started_at", "incidents", ["started_at"])

    op.create_table(
        "incident_slices",
        sa.Column("incident_id", sa.Integer(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("figures", sa.LargeBinary(), nullable=False),
        points_at("incident_slices", "incident_id", "incidents", "CASCADE"),
        sa.PrimaryKeyConstraint("incident_id", "slot", name="pk_incident_slices"),
    )
    op.create_table(
        "incident_notes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("incident_id", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        points_at("incident_notes", "incident_id", "incidents", "CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_incident_notes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_incident_notes_incident_id", "incident_notes", ["incident_id"])
