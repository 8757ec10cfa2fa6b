"""A notice stores its incident's key, and which of its channel's destinations have it."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

KEY = """
    UPDATE {table} SET summary = CASE
        WHEN {has_own_incident} THEN 'hookwatch-alert-' || CAST(alert_id AS TEXT)
        ELSE 'hookwatch-summary-' || summary
    END
"""


def upgrade() -> None:
    op.execute(KEY.format(table="alert_recipients", has_own_incident="summary = ''"))
    op.execute("ALTER TABLE alert_recipients RENAME COLUMN summary TO incident_key")

    op.execute(KEY.format(table="alert_notices", has_own_incident="alert_id IS NOT NULL"))
    with op.batch_alter_table("alert_notices") as notices:
        notices.alter_column("summary", new_column_name="incident_key", nullable=False)
        notices.add_column(sa.Column("reached", sa.Text(), nullable=True))
