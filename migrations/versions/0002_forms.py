"""Ids of users and tokens are never reused, and a redirect can carry a form's result."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for name in ("users", "api_tokens"):
            with op.batch_alter_table(name, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
                pass
    op.create_table(
        "handovers",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_handovers"),
    )
    op.add_column(
        "connections",
        sa.Column("account_unconfirmed", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.create_table(
        "former_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("connection_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["connection_id"], ["connections.id"], name="fk_former_names_connection_id"),
        sa.PrimaryKeyConstraint("name", name="pk_former_names"),
    )
