"""A command can store a rotation's secret, and a rotation keeps what was found in a receiver's log."""

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    for column in (
        sa.Column("taken_by", sa.Text(), nullable=True),
        sa.Column("command_deadline", sa.BigInteger(), nullable=True),
        sa.Column("command_error", sa.Text(), nullable=True),
        sa.Column("stored_by_command", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("log_review", sa.JSON(), nullable=True),
    ):
        op.add_column("cutovers", column)
