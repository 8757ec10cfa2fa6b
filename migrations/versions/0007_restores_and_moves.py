"""A restored database's users wait for a review, a move is noted before it starts, and so is a server's address."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("installation", sa.Column("moving_to", sa.Text()))
    op.add_column(
        "installation", sa.Column("moved_in", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("installation", sa.Column("served_at", sa.Text()))
    op.create_table(
        "access_holds",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer()),
        sa.Column("token_id", sa.Integer()),
        sa.CheckConstraint("(user_id IS NULL) <> (token_id IS NULL)", name="ck_access_holds_one"),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_access_holds_user_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["token_id"], ["api_tokens.id"], name="fk_access_holds_token_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_access_holds"),
        sa.UniqueConstraint("user_id", name="uq_access_holds_user_id"),
        sa.UniqueConstraint("token_id", name="uq_access_holds_token_id"),
    )
