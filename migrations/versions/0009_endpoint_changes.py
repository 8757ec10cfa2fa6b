"""Changes to endpoints get a table, filled from the audit log.

Each keeps its entry's id, because an alert watch stores the last id that it has seen.
"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

# The entry of our own registration names the URL as its target, and the endpoint in its detail.
BACKFILL = """
INSERT INTO endpoint_changes (id, endpoint_id, kind, outside, seen_at)
SELECT entry.id, endpoint.id, entry.action, entry.outcome = 'observed', entry.at
FROM audit_entries entry
JOIN endpoints endpoint ON endpoint.connection_id = entry.connection_id AND CASE
    WHEN entry.action = 'endpoint.register' AND entry.outcome = 'succeeded'
    THEN entry.detail IN (
        'Made ' || endpoint.provider_id || '.', 'Made ' || endpoint.provider_id || '. Seen at the provider.'
    )
    ELSE entry.target = endpoint.provider_id
END
WHERE entry.outcome IN ('succeeded', 'observed') AND entry.action IN (
    'endpoint.register', 'endpoint.deactivate', 'endpoint.reactivate', 'endpoint.suspend', 'endpoint.change_status'
)
"""
START_AFTER_EVERY_ENTRY = {
    "sqlite": [
        "DELETE FROM sqlite_sequence WHERE name = 'endpoint_changes'",
        "INSERT INTO sqlite_sequence SELECT 'endpoint_changes', coalesce(max(id), 0) FROM audit_entries",
    ],
    "postgresql": [
        "SELECT setval(pg_get_serial_sequence('endpoint_changes', 'id'), max(id)) FROM audit_entries"
    ],
}


def upgrade() -> None:
    op.create_table(
        "endpoint_changes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["endpoint_id"], ["endpoints.id"], name="fk_endpoint_changes_endpoint_id"),
        sa.PrimaryKeyConstraint("id", name="pk_endpoint_changes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_endpoint_changes_endpoint_id", "endpoint_changes", ["endpoint_id"])
    for statement in [BACKFILL, *START_AFTER_EVERY_ENTRY[op.get_bind().dialect.name]]:
        op.execute(statement)
