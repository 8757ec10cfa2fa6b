"""An index and a tally of the retrying deliveries, and a key for each alert that a restore cannot reuse."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

CELL = "endpoint_id, cause, event_type, attempt_count, max_attempts"
FILL_RETRIES = f"""
INSERT INTO retries (delivery_id, {CELL}, created_at, failed_at, due_at)
SELECT deliveries.id, endpoint_id, coalesce(errors.cause, 'none'), event_type, attempt_count, max_attempts,
    created_at, coalesce(failed_at, created_at), coalesce(next_attempt_at, failed_at, created_at)
FROM deliveries LEFT JOIN errors ON errors.id = deliveries.error_id
WHERE status = 'retrying'
"""
FILL_TALLIES = (
    f"INSERT INTO retry_tallies ({CELL}, count) SELECT {CELL}, count(*) FROM retries GROUP BY {CELL}"
)


def upgrade() -> None:
    op.create_table(
        "retries",
        sa.Column("delivery_id", sa.Integer(), nullable=False),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("event_type", sa.Text(), nullable=False),
        sa.Column("attempt_count", sa.Integer(), nullable=False),
        sa.Column("max_attempts", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("failed_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["delivery_id"], ["deliveries.id"], name="fk_retries_delivery_id"),
        sa.ForeignKeyConstraint(["endpoint_id"], ["endpoints.id"], name="fk_retries_endpoint_id"),
        sa.PrimaryKeyConstraint("delivery_id", name="pk_retries"),
    )
    op.create_table(
        "retry_tallies",
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("event_type", sa.Text(), nullable=False),
        sa.Column("attempt_count", sa.Integer(), nullable=False),
        sa.Column("max_attempts", sa.Integer(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["endpoint_id"], ["endpoints.id"], name="fk_retry_tallies_endpoint_id"),
        sa.PrimaryKeyConstraint(*CELL.split(", "), name="pk_retry_tallies"),
        sqlite_with_rowid=False,
    )
    op.execute(FILL_RETRIES)
    op.execute(FILL_TALLIES)
    op.create_index(
        "ix_retries_by_due", "retries", ["endpoint_id", "attempt_count", "max_attempts", "due_at"]
    )
    op.create_index("ix_retries_by_cause", "retries", ["endpoint_id", "cause", "created_at"])
    op.create_index("ix_retries_by_failure", "retries", ["endpoint_id", "cause", "failed_at"])
    op.create_index(
        "ix_deliveries_by_gone",
        "deliveries",
        ["endpoint_id", "status", "gone"],
        sqlite_where=sa.text("gone = 1"),
        postgresql_where=sa.text("gone"),
    )

    op.add_column("alerts", sa.Column("incident_key", sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE alerts SET incident_key = 'hookwatch-alert-' || id")
