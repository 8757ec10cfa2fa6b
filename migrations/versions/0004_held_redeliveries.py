"""A job can hold dead letters back, wait for the provider's list, and count what it left out."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("held_in", sa.Integer(), nullable=True))
    op.add_column("jobs", sa.Column("overridden_by", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("awaiting_list", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("job_lanes", sa.Column("closed", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("job_omissions", sa.Column("size", sa.Integer(), nullable=False, server_default="1"))
