"""A rotation stores when its secret was shown, and what was known when it was closed."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("cutovers", sa.Column("shown_at", sa.BigInteger(), nullable=True))
    op.add_column("cutovers", sa.Column("proof_id", sa.Text(), nullable=True))
    op.add_column("cutovers", sa.Column("proved_at", sa.BigInteger(), nullable=True))
    op.add_column("cutovers", sa.Column("final_counts", sa.JSON(), nullable=True))
    op.add_column("cutovers", sa.Column("cleared_at", sa.BigInteger(), nullable=True))
    op.add_column("cutovers", sa.Column("cleared_by", sa.Text(), nullable=True))
