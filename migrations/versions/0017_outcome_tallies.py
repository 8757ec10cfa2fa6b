"""Counts of events by outcome and delay, worked out for the history that is already stored."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

QUARTER_SECONDS = 900
NO_DELAY = -1
FILL_CHAINS = """
UPDATE chains SET
    first_status = (
        SELECT status FROM deliveries
        WHERE provider_id = chains.provider_id AND connection_id + 0 = chains.connection_id AND root_id IS NULL
    ),
    recovered_at = (
        SELECT min(coalesce(last_attempt_at, created_at)) FROM deliveries
        WHERE (provider_id = chains.provider_id OR root_id = chains.provider_id)
            AND connection_id + 0 = chains.connection_id AND status || '' = 'delivered'
    )
"""
EVENTS = """
SELECT created_at, CASE
        WHEN status = 'delivered' THEN CASE WHEN attempt_count > 1 THEN 'late' ELSE 'first_time' END
        WHEN status IN ('pending', 'delivering') THEN CASE WHEN attempt_count > 1 THEN 'retrying' ELSE 'waiting' END
        ELSE status
    END, CASE WHEN status = 'delivered' THEN last_attempt_at END, 1
FROM deliveries WHERE endpoint_id = :endpoint AND root_id IS NULL AND status != 'dead_letter'
UNION ALL
SELECT occurred_at, CASE WHEN state IN ('recovered', 'dismissed') THEN state ELSE 'unresolved' END, recovered_at, 1
FROM chains
WHERE endpoint_id = :endpoint AND coalesce(first_status, 'dead_letter') IN ('dead_letter', 'cancelled', 'unknown')
UNION ALL
SELECT occurred_at, first_status, NULL, -1
FROM chains WHERE endpoint_id = :endpoint AND first_status IN ('cancelled', 'unknown')
"""


def upgrade() -> None:
    op.add_column("chains", sa.Column("first_status", sa.String(32)))
    op.add_column("chains", sa.Column("recovered_at", sa.BigInteger()))
    op.execute(FILL_CHAINS)
    tallies = op.create_table(
        "outcome_tallies",
        sa.Column("grain", sa.String(32), nullable=False),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("quarter", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.String(32), nullable=False),
        sa.Column("delay", sa.BigInteger(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["endpoint_id"], ["endpoints.id"], name="fk_outcome_tallies_endpoint_id"),
        sa.PrimaryKeyConstraint(
            "grain", "endpoint_id", "quarter", "outcome", "delay", name="pk_outcome_tallies"
        ),
        sqlite_with_rowid=False,
    )
    for endpoint_id in op.get_bind().scalars(sa.text("SELECT id FROM endpoints")).all():
        counts: Counter[tuple[object, ...]] = Counter()
        for cell, change in _cells(endpoint_id):
            counts[cell] += change
        op.bulk_insert(
            tallies, [dict(zip(tallies.c.keys(), (*cell, n), strict=True)) for cell, n in counts.items() if n]
        )


def _cells(endpoint_id: int) -> Iterator[tuple[tuple[object, ...], int]]:
    events = sa.text(EVENTS).execution_options(stream_results=True)
    for created_at, outcome, arrived_at, change in op.get_bind().execute(events, {"endpoint": endpoint_id}):
        quarter = created_at // (QUARTER_SECONDS * 1_000_000)
        delay = NO_DELAY if arrived_at is None else _rounded(arrived_at - created_at)
        yield ("total", endpoint_id, 0, outcome, delay), change
        yield ("hour", endpoint_id, quarter - quarter % 4, outcome, NO_DELAY), change
        month, at_an_edge = _place(quarter)
        yield ("month", endpoint_id, month, outcome, delay), change
        if at_an_edge:
            yield ("edge", endpoint_id, quarter, outcome, delay), change


def _rounded(micros: int) -> int:
    """Milliseconds, rounded up to two significant digits."""
    millis = max(0, -(-micros // 1000))
    unit = 10 ** max(0, len(str(millis)) - 2)
    return -(-millis // unit) * unit


@cache
def _place(quarter: int) -> tuple[int, bool]:
    """Its month's first quarter, and whether it lies from 14 hours before a month's start to 12 hours after it."""
    at = datetime.fromtimestamp(quarter * QUARTER_SECONDS, UTC)
    month = int(at.replace(day=1, hour=0, minute=0).timestamp()) // QUARTER_SECONDS
    return month, (at + timedelta(hours=14)).month != (at - timedelta(hours=12)).month
