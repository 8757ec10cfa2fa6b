"""A request to the API can come with a key, so that its retry acts once."""

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    op.create_table(
        "idempotency_keys",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("request_digest", sa.Text(), nullable=False),
        sa.Column("claimed_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("answer_expires_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_idempotency_keys"),
    )
    for column in ("claimed_at", "answer_expires_at"):
        op.create_index(f"ix_idempotency_keys_{column}", "idempotency_keys", [column])
