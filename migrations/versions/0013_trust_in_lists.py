"""What sync remembers of each list: a doubt, that it is empty, and how long it keeps its rows."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("sync_tracks", sa.Column("doubted_at", sa.BigInteger(), nullable=True))
    op.add_column("sync_tracks", sa.Column("empty", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("sync_tracks", sa.Column("retention", sa.JSON(none_as_null=True), nullable=True))
