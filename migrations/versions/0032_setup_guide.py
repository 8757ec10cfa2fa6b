"""The steps of the setup guide that an admin has skipped."""

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    op.create_table(
        "skipped_setup_steps",
        sa.Column("step", sa.String(32), nullable=False),
        sa.Column("skipped_by", sa.Text(), nullable=False),
        sa.Column("skipped_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("step", name="pk_skipped_setup_steps"),
    )
