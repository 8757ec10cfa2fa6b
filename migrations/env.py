"""Runs the migrations in one transaction, one process at a time."""

from contextlib import contextmanager, nullcontext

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


@contextmanager
def without_cascades(connection):
    """SQLite changes a table by copying it and dropping the original, which would delete the rows that point at it."""
    connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
    connection.detach()  # It must not go back to the pool like that.
    yield
    if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise RuntimeError(f"The migration would leave a row of {broken.table} without its {broken.parent}.")


with db.engine.begin() as connection:
    engine = connection.dialect.name
    with without_cascades(connection) if engine == "sqlite" else nullcontext():
        connection.exec_driver_sql(LOCK[engine])
        context.configure(
            connection, target_metadata=db.metadata, render_as_batch=True, render_item=render_item
        )
        context.run_migrations()
