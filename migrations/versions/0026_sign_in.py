"""Single sign-on, a second factor, disabled users, sessions that say where they began, and tokens that expire."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"

SESSION_MICROSECONDS = 7 * 24 * 3600 * 10**6


def upgrade() -> None:
    _users()
    _sessions()
    op.add_column("api_tokens", sa.Column("expires_at", sa.BigInteger()))
    op.add_column(
        "password_links",
        sa.Column("from_command_line", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "recovery_codes",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_recovery_codes_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_recovery_codes"),
    )
    op.create_table(
        "removed_users",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("sso_issuer", sa.Text()),
        sa.Column("sso_subject", sa.Text()),
        sa.Column("removed_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_removed_users"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sign_in_policy",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("requires_second_factor", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sign_in_policy"),
    )


def _users() -> None:
    for name in ("sso_issuer", "sso_subject", "totp_secret"):
        op.add_column("users", sa.Column(name, sa.Text()))
    for name in ("disabled_at", "second_factor_since", "totp_step"):
        op.add_column("users", sa.Column(name, sa.BigInteger()))
    op.create_index("uq_users_sso", "users", ["sso_issuer", "sso_subject"], unique=True)


def _sessions() -> None:
    for name in ("address", "user_agent", "new_totp_secret", "sso_issuer", "sso_subject"):
        op.add_column("sessions", sa.Column(name, sa.Text()))
    for column in (
        sa.Column("sso_role", sa.String(length=32)),
        sa.Column("method", sa.String(length=32), nullable=False, server_default="password"),
        sa.Column("pending", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("started_at", sa.BigInteger(), nullable=False, server_default="0"),
    ):
        op.add_column("sessions", column)
    op.execute(f"UPDATE sessions SET started_at = expires_at - {SESSION_MICROSECONDS}")
