"""Columns take the names that the code uses."""

from alembic import op

revision = "0008"
down_revision = "0007"

RENAMED = [
    ("operations", "slot", "dedupe_key"),
    ("operations", "holds", "is_active"),
    ("alerts", "news", "pending_update"),
    ("alerts", "told_at", "notified_at"),
    ("alerts", "news_told_at", "update_notified_at"),
    ("sync_passes", "track_id", "task_id"),
]


def upgrade() -> None:
    for table, old, new in RENAMED:
        op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    op.drop_index("ix_sync_passes_track_id")
    op.create_index("ix_sync_passes_task_id", "sync_passes", ["task_id"])
