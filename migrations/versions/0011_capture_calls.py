"""A capture records its calls as a cutover does: the last try, and the call that stands if that failed."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("ALTER TABLE captures RENAME COLUMN call_id TO last_try_id")
    with op.batch_alter_table("captures") as captures:
        captures.drop_constraint("fk_captures_call_id", type_="foreignkey")
        captures.add_column(sa.Column("earlier_call_id", sa.Integer()))
        for column in ("last_try_id", "earlier_call_id"):
            captures.create_foreign_key(f"fk_captures_{column}", "operations", [column], ["id"])
