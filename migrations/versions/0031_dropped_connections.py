"""A connection that was cut off becomes a cause of its own, and marks its chain as a time-out does."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"

WORDINGS = re.compile(
    r"prematur|connection (?:was )?(?:reset|closed|aborted)|forcibly closed|econnreset|broken pipe"
    r"|socket hang up|empty reply|unexpected eof|transport connection|while sending the request"
    r"|conex[aã]o (?:foi )?(?:redefinida|fechada|encerrada|anulada)|cancelamento de uma conex|ao enviar a solicita"
)
DROPPED = "(SELECT id FROM errors WHERE cause = 'dropped')"
ITS_DELIVERIES = f"""
FROM deliveries
WHERE error_id IN {DROPPED} OR id IN (SELECT delivery_id FROM attempts WHERE error_id IN {DROPPED})
"""
UPDATES = (
    f"UPDATE chains SET cause = 'dropped' WHERE error_id IN {DROPPED}",
    f"""UPDATE chains SET timed_out = true
    WHERE (connection_id, provider_id) IN (SELECT connection_id, coalesce(root_id, provider_id) {ITS_DELIVERIES})""",
    """UPDATE job_items SET timed_out = true
    WHERE job_id IN (SELECT id FROM jobs WHERE started_at IS NULL)
    AND target_id IN (SELECT head_id FROM chains WHERE timed_out)""",
    f"""UPDATE retries SET cause = 'dropped'
    WHERE delivery_id IN (SELECT id FROM deliveries WHERE error_id IN {DROPPED})""",
)
TALLIES = {
    "chain_tallies": ("chains", "endpoint_id, state, cause, event_type"),
    "retry_tallies": ("retries", "endpoint_id, cause, event_type, attempt_count, max_attempts"),
}


def upgrade() -> None:
    connection = op.get_bind()
    unrecognised = connection.execute(sa.text("SELECT id, folded FROM errors WHERE cause LIKE 'other-%'"))
    dropped = [{"id": key} for key, text in unrecognised if WORDINGS.search(text)]
    if not dropped:
        return
    connection.execute(sa.text("UPDATE errors SET cause = 'dropped' WHERE id = :id"), dropped)
    for update in UPDATES:
        op.execute(update)
    for tally, (rows, cell) in TALLIES.items():
        op.execute(f"DELETE FROM {tally}")
        op.execute(f"INSERT INTO {tally} ({cell}, count) SELECT {cell}, count(*) FROM {rows} GROUP BY {cell}")
