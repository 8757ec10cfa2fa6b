"""The upgrade encrypts what a release stored in the clear, and leaves no copy of it."""

import json
import os
import subprocess
import sys

import pytest
import sqlalchemy as sa
from pydantic import SecretStr

from dashboard.core.database import db
from dashboard.core.encryption import WrongKey
from dashboard.maintenance import backups, keys, storage
from dashboard.mirror.events import search_keys
from dashboard.mirror.events.models import Event, EventKey
from dashboard.mirror.payments import actions as payments
from dashboard.operations import erasing
from dashboard.providers import payloads
from dashboard.settings import Settings
from tests.releases.test_upgrades import KEY, as_admin, contents, known, released, unpack  # noqa: F401
from tests.support.processes import environment_of
from tests.support.stored_files import found_in_files

pytestmark = pytest.mark.engines("sqlite", "postgresql")

KILLED_AT = """
import os, sys, sqlalchemy as sa
from dashboard.app import create_app

@sa.event.listens_for(sa.Engine, sys.argv[1])
def die(connection, cursor, statement, *_):
    if statement.startswith(sys.argv[2]):
        os._exit(9)

create_app()
"""


@pytest.fixture
def settings(released):  # noqa: F811
    return released


def stored(settings):
    return contents(settings.database_url or f"sqlite:///{settings.data_dir}/hookwatch.db")


def rows(everything, name):
    return [row for (table, _), row in everything.items() if table == name]


def markers(everything):
    """Each body's digest and its longer values, less those that also name the event."""
    events = rows(everything, "events")
    values = {field.value for row in events for field in payloads.fields(row["body"]) if field.is_id}
    own = {row[name] for row in events for name in ("provider_id", "correlation_id")}
    return (values - own | {row["digest"] for row in events} | {"GrossAmount"}) - {""}


def assert_nothing_is_lost(app, before):
    with app.app_context():
        bodies = dict(db.session.execute(sa.select(Event.id, Event.body)).all())
        assert bodies == {row["id"]: row["body"] for row in rows(before, "events")} != {}
        assert set(db.session.execute(sa.select(EventKey.value, EventKey.event_id, EventKey.links))) == {
            (search_keys.key_of(row["value"]), row["event_id"], bool(row["links"]))
            for row in rows(before, "event_keys")
        }


def a_settlement(before):
    return next(filter(None, (json.loads(row["body"]).get("SettlementId") for row in rows(before, "events"))))


def test_no_file_keeps_a_clear_copy_and_search_still_works(settings, start_app):
    before = stored(settings)
    if settings.database_url:  # Its statistics then hold samples.
        with sa.create_engine(settings.database_url, poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql("ANALYZE")
    assert found_in_files(settings, markers(before)) == markers(before)

    assert_nothing_is_lost(app := start_app(settings), before)

    with app.app_context():
        payments.read_new_events()
        assert a_settlement(before) in as_admin(app).get(f"/payments/{a_settlement(before)[:8]}").text
    assert found_in_files(settings, markers(before)) == set()


@pytest.mark.engines("sqlite")
def test_a_payload_that_had_expired_is_cleared_from_the_free_pages(settings, start_app):
    with sa.create_engine(
        f"sqlite:///{settings.data_dir}/hookwatch.db", poolclass=sa.NullPool
    ).connect() as old:
        old.exec_driver_sql("PRAGMA secure_delete=OFF")
        old.exec_driver_sql("CREATE TABLE expired AS SELECT printf('%.500000c', 'x') || 'long-gone' AS body")
        old.exec_driver_sql("DROP TABLE expired")
        old.commit()
    assert found_in_files(settings, {"long-gone"})

    start_app(settings)

    assert not found_in_files(settings, {"long-gone"})


@pytest.mark.scale
@pytest.mark.parametrize(
    "moment", [("after_cursor_execute", "UPDATE events SET body"), ("before_cursor_execute", "VACUUM")]
)
def test_an_upgrade_that_is_killed_is_finished_by_the_next_start(settings, start_app, moment):
    before = stored(settings)
    environment = {"PATH": os.environ["PATH"], **environment_of(settings)}
    assert (
        subprocess.run([sys.executable, "-c", KILLED_AT, *moment], env=environment, check=False).returncode
        == 9
    )

    assert_nothing_is_lost(start_app(settings), before)
    assert found_in_files(settings, markers(before)) == set()


def test_a_wrong_key_upgrades_nothing(settings, start_app):
    before = stored(settings)
    (settings.data_dir / "secret.key").unlink(missing_ok=True)

    with pytest.raises(WrongKey, match="is not the key of this database"):
        start_app(settings.model_copy(update={"secret_key": SecretStr("a stray key, long enough")}))

    assert stored(settings) == before
    assert_nothing_is_lost(start_app(settings.model_copy(update={"secret_key": SecretStr(KEY)})), before)


@pytest.mark.engines("sqlite")
def test_a_key_that_was_lost_before_the_upgrade_costs_no_payload(settings, start_app):
    before = stored(settings)
    (settings.data_dir / "secret.key").unlink()

    assert (keys.preview_reset(settings), stored(settings)) == ((0, 0), before)
    keys.reset(settings)

    assert_nothing_is_lost(start_app(settings), before)


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("options", [{"its_key": KEY}, {"without_key": True}])
def test_its_backup_is_encrypted_as_it_is_restored(known, tmp_path, start_app, options):  # noqa: F811
    backup, settings = unpack("backup.db", tmp_path / "backup.db"), Settings(data_dir=tmp_path / "data")
    before = contents(f"sqlite:///{backup}")

    backups.restore(settings, backup, **options)

    assert_nothing_is_lost(start_app(settings), before)
    assert found_in_files(settings, markers(before)) == set()


@pytest.mark.engines("sqlite")
def test_its_backup_does_not_undo_an_erasure_made_after_the_upgrade(settings, tmp_path, start_app):
    settlement = a_settlement(stored(settings))
    with (app := start_app(settings)).app_context():
        assert erasing.erase(settlement, "test") > 0
    storage.close(app)

    assert backups.restore(settings, unpack("backup.db", tmp_path / "backup.db")).erasures_kept

    with start_app(settings).app_context():
        events = db.session.scalars(sa.select(Event)).all()
        assert {bool(each.gone) for each in events} == {True, False}
        assert not any(settlement in each.text for each in events)
