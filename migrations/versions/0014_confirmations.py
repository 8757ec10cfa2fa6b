"""That a change made outside Hookwatch was meant becomes a fact of its own, taken from the alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

# A change that the rules have seen, and that has no open alert, is not reported again.
OUTSIDE_CHANGES = """
INSERT INTO confirmations (endpoint_id, kind, until)
SELECT seen.endpoint_id, seen.kind, max(seen.seen_at)
FROM (
    SELECT endpoint.id AS endpoint_id, endpoint.connection_id, change.seen_at,
        CASE WHEN endpoint.is_capture THEN '' ELSE endpoint.provider_id END AS subject,
        CASE WHEN endpoint.is_capture THEN 'capture_stopped'
            WHEN change.kind = 'endpoint.register' THEN 'registered'
            WHEN change.kind = 'endpoint.deactivate' THEN 'deactivated'
        END AS kind
    FROM endpoint_changes change
    JOIN endpoints endpoint ON endpoint.id = change.endpoint_id
    JOIN alert_watches watch ON watch.connection_id = endpoint.connection_id
    WHERE change.outside AND change.id <= watch.last_entry_id
) seen
WHERE seen.kind IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM alerts WHERE alerts.connection_id = seen.connection_id
        AND alerts.rule = seen.kind AND alerts.subject = seen.subject AND alerts.resolved_at IS NULL
)
GROUP BY seen.endpoint_id, seen.kind
"""
WRITTEN_OFF = """
INSERT INTO confirmations (endpoint_id, kind, until)
SELECT endpoints.id, 'unknown_endpoint', max(alerts.resolved_at)
FROM alerts JOIN endpoints
    ON endpoints.connection_id = alerts.connection_id AND endpoints.provider_id = alerts.subject
WHERE alerts.rule = 'unknown_status' AND alerts.acknowledged_by IS NOT NULL AND alerts.resolved_at IS NOT NULL
GROUP BY endpoints.id
"""


def upgrade() -> None:
    op.create_table(
        "confirmations",
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["endpoint_id"], ["endpoints.id"], name="fk_confirmations_endpoint_id"),
        sa.PrimaryKeyConstraint("endpoint_id", "kind", name="pk_confirmations"),
    )
    op.execute(OUTSIDE_CHANGES)
    op.execute(WRITTEN_OFF)
    op.drop_column("alert_watches", "last_entry_id")
    op.drop_column("alert_watches", "complete_at")
