"""An account may choose its language, and each channel has one."""

import sqlalchemy as sa
from alembic import op

revision = "0033"
down_revision = "0032"


def upgrade() -> None:
    op.add_column("users", sa.Column("language", sa.Text))
    op.add_column("alert_channels", sa.Column("language", sa.Text, nullable=False, server_default="en"))
