"""The key that a paging service knows an alert by is a thread's, so that "incident" has one meaning."""

from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    for table in ("alerts", "alert_recipients", "alert_notices"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN incident_key TO thread_key")
