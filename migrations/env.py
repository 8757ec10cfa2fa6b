"""Runs the migrations in one transaction, one process at a time."""

from alembic import context

from dashboard.core.database import db

LOCK = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": "SELECT pg_advisory_xact_lock(hashtext('hookwatch schema'))",
}


def render_item(kind, item, _context):
    """A migration names the stored type, so that it outlives changes to the app's own types."""
    if kind == "type" and type(item).__module__.startswith("dashboard."):
        return f"sa.{item.impl!r}"
    return "sa.String(length=32)" if kind == "type" and hasattr(item, "enums") else False


with db.engine.begin() as connection:
    connection.exec_driver_sql(LOCK[connection.dialect.name])
    context.configure(connection, target_metadata=db.metadata, render_as_batch=True, render_item=render_item)
    context.run_migrations()
