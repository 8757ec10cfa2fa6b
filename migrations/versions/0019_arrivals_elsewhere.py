"""An undelivered event can be recorded as having arrived at another of the app's endpoints."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "arrivals_elsewhere",
        sa.Column("delivery_id", sa.Integer(), nullable=False),
        sa.Column("endpoint_id", sa.Integer(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["delivery_id"], ["deliveries.id"], name="fk_arrivals_elsewhere_delivery_id"),
        sa.ForeignKeyConstraint(["endpoint_id"], ["endpoints.id"], name="fk_arrivals_elsewhere_endpoint_id"),
        sa.PrimaryKeyConstraint("delivery_id", name="pk_arrivals_elsewhere"),
    )
