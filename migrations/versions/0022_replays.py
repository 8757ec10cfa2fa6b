"""Replays: their calls, their progress on each delivery, and jobs whose items are events."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

ITEM_COLUMNS = (
    "job_id, target_id, endpoint_id, event_type, occurred_at, tried_before, timed_out, stage, canary, note,"
    " operation_id"
)


def upgrade() -> None:
    one_way = "is_active AND kind IN ('delivery.redeliver', 'delivery.reserve')"
    _partial("uq_operations_one_way_to_recover", "operations", ["dedupe_key", "connection_id"], one_way, True)
    op.add_column("chains", sa.Column("replay", sa.String(length=32), nullable=True))
    _add_replays()
    _widen_jobs()
    _rebuild_items()


def _add_replays() -> None:
    op.create_table(
        "replays",
        sa.Column("operation_id", sa.Integer(), nullable=False),
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.Column("event_key", sa.Text(), nullable=False),
        sa.Column("event_type", sa.Text(), nullable=False),
        sa.Column("occurred_at", sa.BigInteger(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("sent_as", sa.Text(), nullable=False),
        sa.Column("answered_at", sa.BigInteger(), nullable=True),
        sa.Column("status", sa.Integer(), nullable=True),
        sa.Column("took_ms", sa.Integer(), nullable=True),
        sa.Column("reply", sa.LargeBinary(), nullable=True),
        _key("replays", "operation_id", "operations"),
        _key("replays", "connection_id", "connections"),
        _key("replays", "source_id", "endpoints"),
        _key("replays", "target_id", "endpoints"),
        sa.PrimaryKeyConstraint("operation_id", name="pk_replays"),
    )
    op.create_index("ix_replays_event_key", "replays", ["event_key"])
    op.create_index("ix_replays_by_type", "replays", ["connection_id", "event_type", "occurred_at"])
    op.create_table(
        "replay_progress",
        sa.Column("delivery_id", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(length=32), nullable=False),
        sa.Column("actor", sa.Text(), nullable=True),
        sa.Column("arrived_at", sa.BigInteger(), nullable=True),
        _key("replay_progress", "delivery_id", "deliveries"),
        sa.PrimaryKeyConstraint("delivery_id", name="pk_replay_progress"),
    )


def _widen_jobs() -> None:
    for name in ("source_id", "target_id"):
        # Written out, since Alembic would copy the table on SQLite and forget the ids that it has used.
        op.execute(
            f"ALTER TABLE jobs ADD COLUMN {name} INTEGER CONSTRAINT fk_jobs_{name} REFERENCES endpoints (id)"
        )
    op.add_column("jobs", sa.Column("secret", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("secret_given_at", sa.BigInteger(), nullable=True))
    op.add_column("jobs", sa.Column("uncertain_by", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("wait_until", sa.BigInteger(), nullable=True))
    op.add_column("jobs", sa.Column("planned_up_to", sa.Integer(), nullable=True))
    op.add_column(
        "job_omissions", sa.Column("pasted", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.create_table(
        "job_choices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("delivery_id", sa.Integer(), nullable=True),
        sa.Column("event_id", sa.Integer(), nullable=True),
        sa.Column("event_type", sa.Text(), nullable=False),
        sa.Column("occurred_at", sa.BigInteger(), nullable=False),
        _key("job_choices", "job_id", "jobs", "CASCADE"),
        _key("job_choices", "delivery_id", "deliveries"),
        _key("job_choices", "event_id", "events", "CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_job_choices"),
    )
    in_order = ["job_id", "event_type", "occurred_at", "id"]
    op.create_index("ix_job_choices_job_id_event_type_occurred_at_id", "job_choices", in_order)
    _partial("ix_job_choices_by_event", "job_choices", ["event_id"], "event_id IS NOT NULL")


def _rebuild_items() -> None:
    """An item gets a key of its own, since one of a replay has no dead letter."""
    op.execute(f"CREATE TABLE old_job_items AS SELECT {ITEM_COLUMNS} FROM job_items")
    op.drop_table("job_items")
    op.create_table(
        "job_items",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=True),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("event_type", sa.Text(), nullable=False),
        sa.Column("occurred_at", sa.BigInteger(), nullable=False),
        sa.Column("tried_before", sa.Boolean(), nullable=False),
        sa.Column("timed_out", sa.Boolean(), nullable=False),
        sa.Column("stage", sa.String(length=32), nullable=False),
        sa.Column("canary", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("operation_id", sa.Integer(), nullable=True),
        sa.Column("event_id", sa.Integer(), nullable=True),
        sa.Column("event_key", sa.Text(), nullable=False, server_default=""),
        sa.Column("sent_as", sa.Text(), nullable=False, server_default=""),
        sa.Column("doubt", sa.Text(), nullable=True),
        _key("job_items", "job_id", "jobs", "CASCADE"),
        _key("job_items", "target_id", "deliveries"),
        _key("job_items", "endpoint_id", "endpoints"),
        _key("job_items", "operation_id", "operations"),
        _key("job_items", "event_id", "events", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_job_items"),
        sa.UniqueConstraint("job_id", "target_id", name="uq_job_items_job_id_target_id"),
    )
    op.execute(
        f"INSERT INTO job_items ({ITEM_COLUMNS}) SELECT {ITEM_COLUMNS} FROM old_job_items ORDER BY job_id, target_id"
    )
    op.drop_table("old_job_items")
    op.create_index(
        "ix_job_items_job_id_stage_occurred_at_id", "job_items", ["job_id", "stage", "occurred_at", "id"]
    )
    op.create_index("ix_job_items_operation_id", "job_items", ["operation_id"])
    _partial("ix_job_items_by_event", "job_items", ["event_id", "job_id"], "event_id IS NOT NULL", True)


def _key(table: str, column: str, parent: str, on_delete: str | None = None) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{parent}.id"], name=f"fk_{table}_{column}", ondelete=on_delete
    )


def _partial(name: str, table: str, columns: list[str], where: str, unique: bool = False) -> None:
    op.create_index(
        name, table, columns, unique=unique, sqlite_where=sa.text(where), postgresql_where=sa.text(where)
    )
