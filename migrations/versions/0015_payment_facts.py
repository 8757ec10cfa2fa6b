"""Each event's business id, amount and asset. The worker reads them from the events that are already stored."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("events", sa.Column("has_facts", sa.Boolean(), server_default=sa.false(), nullable=False))
    _partial_index("ix_events_without_facts", "events", ["connection_id", "id"], "NOT has_facts")
    op.create_table(
        "event_facts",
        sa.Column("event_id", sa.Integer(), nullable=False),
        sa.Column("resource_id", sa.LargeBinary()),
        sa.Column("amount", sa.LargeBinary()),
        sa.Column("asset_reference", sa.LargeBinary()),
        sa.Column("reason", sa.LargeBinary()),
        sa.Column("lookup_queued_at", sa.BigInteger()),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name="fk_event_facts_event_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("event_id", name="pk_event_facts"),
    )
    _partial_index(
        "ix_event_facts_by_lookup", "event_facts", ["lookup_queued_at"], "lookup_queued_at IS NOT NULL"
    )
    reference = sa.Column("reference", sa.LargeBinary(), nullable=False)
    _table_by_connection("asset_symbols", "digest", reference, sa.Column("symbol", sa.Text()))
    _table_by_connection("lookup_pauses", "subject", sa.Column("until", sa.BigInteger(), nullable=False))


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _table_by_connection(name: str, key: str, *values: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.Column(key, sa.Text(), nullable=False),
        *values,
        sa.ForeignKeyConstraint(["connection_id"], ["connections.id"], name=f"fk_{name}_connection_id"),
        sa.PrimaryKeyConstraint("connection_id", key, name=f"pk_{name}"),
    )
