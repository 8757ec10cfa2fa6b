"""An audit entry names its job or alert by number, and a job's entries fold into its first. No text is changed."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"

FILL = (
    """
    UPDATE operations SET job_id = (SELECT max(job_id) FROM job_items WHERE operation_id = operations.id)
    WHERE kind IN ('delivery.redeliver', 'event.replay')
    """,
    """
    UPDATE audit_entries SET alert_id = CAST(substr(target, 7) AS INTEGER)
    WHERE action LIKE 'alert.%' AND target LIKE 'Alert %'
    """,
    """
    UPDATE audit_entries SET job_id = CAST(substr(target, 5) AS INTEGER)
    WHERE (action LIKE 'job.%' OR action LIKE 'dead_letter.%') AND target LIKE 'job %'
    """,
    # A dead letter may have had several calls. An entry is of the last that had been intended by then.
    """
    UPDATE audit_entries SET job_id = (
        SELECT made.job_id FROM operations made
        WHERE made.target = audit_entries.target AND made.kind = audit_entries.action
          AND made.connection_id = audit_entries.connection_id AND made.actor = audit_entries.actor
          AND made.created_at <= audit_entries.at AND made.state NOT IN ('pending', 'cancelled')
        ORDER BY made.id DESC LIMIT 1
    )
    WHERE action IN ('delivery.redeliver', 'event.replay')
    """,
    """
    UPDATE audit_entries SET folded = TRUE
    WHERE job_id IS NOT NULL AND action != 'dead_letter.undo_dismiss'
      AND id NOT IN (SELECT min(id) FROM audit_entries WHERE job_id IS NOT NULL GROUP BY job_id)
    """,
    """
    INSERT INTO audit_job_tallies (job_id, actor, action, outcome, entries, last_at)
    SELECT job_id, actor, action, outcome, count(*), max(at) FROM audit_entries
    WHERE job_id IS NOT NULL AND action != 'dead_letter.undo_dismiss'
    GROUP BY job_id, actor, action, outcome
    """,
)


def upgrade() -> None:
    op.add_column("operations", sa.Column("job_id", sa.Integer(), nullable=True))
    op.add_column("audit_entries", sa.Column("job_id", sa.Integer(), nullable=True))
    op.add_column("audit_entries", sa.Column("alert_id", sa.Integer(), nullable=True))
    op.add_column(
        "audit_entries", sa.Column("folded", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.create_table(
        "audit_job_tallies",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("outcome", sa.String(32), nullable=False),
        sa.Column("entries", sa.Integer(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "actor", "action", "outcome", name="pk_audit_job_tallies"),
    )
    for statement in FILL:
        op.execute(sa.text(statement))
    op.create_index("ix_audit_entries_folded_at", "audit_entries", ["folded", "at"])
    op.create_index("ix_audit_entries_job_id_at", "audit_entries", ["job_id", "at"])
