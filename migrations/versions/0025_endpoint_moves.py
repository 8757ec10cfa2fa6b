"""An endpoint can be moved to a new URL, and retired where its provider cannot deactivate it."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.add_column("endpoints", sa.Column("retired_at", sa.BigInteger(), nullable=True))
    op.create_table(
        "endpoint_moves",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("old_id", sa.Integer(), nullable=False),
        sa.Column("registration_id", sa.Integer(), nullable=True),
        sa.Column("chosen_id", sa.Integer(), nullable=True),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("closed_at", sa.BigInteger(), nullable=True),
        sa.Column("closed_by", sa.Text(), nullable=True),
        sa.Column("ending", sa.String(length=32), nullable=True),
        sa.Column("left_behind", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["old_id"], ["endpoints.id"], name="fk_endpoint_moves_old_id"),
        sa.ForeignKeyConstraint(
            ["registration_id"], ["cutovers.id"], name="fk_endpoint_moves_registration_id"
        ),
        sa.ForeignKeyConstraint(["chosen_id"], ["endpoints.id"], name="fk_endpoint_moves_chosen_id"),
        sa.PrimaryKeyConstraint("id", name="pk_endpoint_moves"),
        sqlite_autoincrement=True,
    )
    is_open = sa.text("closed_at IS NULL")
    op.create_index(
        "uq_endpoint_moves_open",
        "endpoint_moves",
        ["old_id"],
        unique=True,
        sqlite_where=is_open,
        postgresql_where=is_open,
    )
