import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from dashboard.core.database import db
from dashboard.core.errors import UserError

DEFINITIONS = {
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL",
    "postgresql": "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'",
}


def test_the_migrations_build_what_the_models_describe(app):
    context = MigrationContext.configure(db.session.connection(), opts={"compare_type": True})

    assert compare_metadata(context, db.metadata) == []


def test_the_migrations_give_each_index_the_condition_that_its_model_does(app, engine):
    """Alembic's comparison does not look at these, and one of them is what keeps a call from being made twice."""
    migrated = dict(db.session.execute(sa.text(DEFINITIONS[engine])).all())
    db.metadata.drop_all(db.session.connection())
    db.metadata.create_all(db.session.connection())

    assert dict(db.session.execute(sa.text(DEFINITIONS[engine])).all()) == migrated
    assert migrated["uq_operations_held_slot"].endswith("WHERE is_active")


def test_a_database_newer_than_the_code_is_refused_and_left_alone(app, start_app, settings):
    db.session.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    db.session.commit()

    with pytest.raises(UserError, match="written by a newer Hookwatch"):
        start_app(settings)
    assert db.session.scalar(sa.text("SELECT version_num FROM alembic_version")) == "9999"
