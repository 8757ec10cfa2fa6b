"""A job can decide unconfirmed dead letters."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("last_call_id", sa.Integer(), nullable=True))
