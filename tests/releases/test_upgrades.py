"""What a release stored opens in today's code, with nothing lost or changed."""

import gzip
import hashlib
import json
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from dashboard.accounts import sessions
from dashboard.core import assets, clock
from dashboard.core.database import db
from dashboard.core.encryption import unseal
from dashboard.maintenance import backups
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.alerts import queries as alerts
from dashboard.settings import Settings
from tests.support.postgres import program
from tests.support.visitor import Visitor

RELEASE = Path(__file__).parent / "0.1.0"
KNOWN = json.loads((RELEASE / "known.json").read_text())
KEY = (RELEASE / "secret.key").read_text().strip()

CHANGED_ON_PURPOSE = {("alert_channels", (2,), "name"): "On call 2"}
"""What a migration rewrites, as `(table, primary key, column): new value`."""

RENAMED = {
    "captures.call_id": "last_try_id",
    "operations.slot": "dedupe_key",
    "operations.holds": "is_active",
    "alerts.news": "pending_update",
    "alerts.told_at": "notified_at",
    "alerts.news_told_at": "update_notified_at",
    "sync_passes.track_id": "task_id",
}

FORMER_KEYS = {"job_items": ["job_id", "target_id"]}
"""Of the tables that have been given another primary key."""

DROPPED_ON_PURPOSE = {"alert_watches.last_entry_id", "alert_watches.complete_at"}
"""The worker's own bookmarks. `test_findings.py` checks that no alert is lost or repeated without them."""

ENCRYPTED = {"events.body", "events.digest", "event_keys"}
"""`test_encrypting.py` checks that they say what they said before."""

DISTRUSTED_IN_A_BACKUP = {
    "sessions",
    "password_links",
    "leases",
    "installation",
    "connections.restored",
    "connections.access_token",
    "connections.refresh_token",
    "connections.password",
    "alert_channels.url",
    "heartbeats.url",
    "captures.secret",
    "captures.old_secret",
    "captures.secret_call_id",
    "cutovers.secret",
    "cutovers.secret_call_id",
    "operations.error",
    "sync_tracks.completed_at",
    "sync_tracks.created_at",
    "sync_tracks.due_at",
}
"""The tables and columns that a restore drops, resets or encrypts again."""

LISTS = [
    *("/", "/endpoints", "/deliveries", "/dead-letters", "/jobs", "/events", "/capture", "/sync", "/audit"),
    *("/alerts", "/alerts/channels", "/alerts/rules", "/connections", "/users", "/tokens"),
    *("/deliveries.csv", "/dead-letters.csv", "/reports"),
]
PAGES_OF_ROWS = {
    "/endpoints/{provider_id}?connection={connection}": "endpoints",
    "/deliveries/{provider_id}?connection={connection}": "chains",
    "/events/{provider_id}?connection={connection}": "events",
    "/jobs/{id}": "jobs",
    "/rotations/{id}": "cutovers",
    "/alerts/{id}": "alerts",
}

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def unpack(name, path):
    path.write_bytes(gzip.decompress((RELEASE / f"{name}.gz").read_bytes()))
    return path


def contents(url):
    """Every row by its table and primary key, as it is stored. No model is consulted."""
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        schema = sa.inspect(connection)
        return {
            (table, tuple(row[name] for name in key)): dict(row)
            for table in set(schema.get_table_names()) - {"alembic_version"}
            for key in [FORMER_KEYS.get(table) or schema.get_pk_constraint(table)["constrained_columns"]]
            for row in connection.exec_driver_sql(f"SELECT * FROM {table}").mappings()
        }


def differences(before, after, excused=()):
    """Added tables, columns and rows are none."""
    return {
        (table, key, column): (value, found)
        for (table, key), row in before.items()
        for column, value in row.items()
        if (found := after.get((table, key), {}).get(RENAMED.get(f"{table}.{column}", column), "<lost>"))
        != CHANGED_ON_PURPOSE.get((table, key, column), value)
        and not {table, f"{table}.{column}"} & {*excused, *DROPPED_ON_PURPOSE, *ENCRYPTED}
    }


def secrets_in(place):
    table, column = place.split(".")
    stored = db.session.scalars(sa.text(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"))
    return sorted(map(unseal, stored))


def as_admin(app):
    visitor = Visitor(app)
    visitor.sign_in("admin@example.com")
    return visitor


@pytest.fixture
def known(engine, monkeypatch):
    monkeypatch.setattr(clock, "source", lambda: datetime.fromisoformat(KNOWN[engine]["now"]))
    return KNOWN[engine]


@pytest.fixture
def released(request, engine, known, tmp_path):
    """The settings of the release's own database, which has not been opened since."""
    if engine == "sqlite":
        unpack("hookwatch.db", tmp_path / "hookwatch.db")
        shutil.copy(RELEASE / "secret.key", tmp_path)
        return Settings(data_dir=tmp_path)
    url = request.getfixturevalue("new_postgresql")()
    not_a_copy = (
        "UPDATE public.installation SET place = 'postgresql ' || 'public.installation'::regclass::oid"
    )
    load = ["--no-psqlrc", "--set=ON_ERROR_STOP=1", "-f", RELEASE / "postgresql.sql", "-c", not_a_copy]
    subprocess.run([program("psql"), *load, url], check=True, stdout=subprocess.DEVNULL)
    return Settings(data_dir=tmp_path, database_url=url, secret_key=KEY)


def test_an_upgrade_keeps_every_stored_value_and_every_secret(released, known, start_app):
    url = released.database_url or f"sqlite:///{released.data_dir}/hookwatch.db"
    before = contents(url)
    assert len({table for table, _ in before}) == 38

    app = start_app(released)

    assert differences(before, contents(url)) == {}
    with app.app_context():
        assert {place: secrets_in(place) for place in known["secrets"]} == known["secrets"]


def test_after_an_upgrade_everyone_gets_in_and_every_page_is_drawn(released, known, start_app):
    with (app := start_app(released)).app_context():
        assert sessions.user_of(known["session"]).email == "admin@example.com"
        assert "équipe@example.com" in Visitor(app).get(f"/welcome/{known['link']}").html
        bearer = {"Authorization": f"Bearer {known['token']}"}
        assert "hookwatch_dead_letters_owed" in Visitor(app).get("/metrics", headers=bearer).html

        admin, urls = as_admin(app), [*LISTS]
        for pattern, table in PAGES_OF_ROWS.items():
            rows = f"SELECT its.*, c.name AS connection FROM {table} its JOIN connections c ON c.id = connection_id"
            urls += [pattern.format(**row) for row in db.session.execute(sa.text(rows)).mappings()]

        assert {url: page.status for url in urls if (page := admin.get(url)).status != 200} == {}
        assert "Booked by hand: “nº 7”" in admin.get("/audit?action=dead_letter.dismiss").text


def test_after_an_upgrade_each_channel_is_owed_the_endings_of_its_alerts(released, start_app):
    with start_app(released).app_context():
        open_alerts = alerts.open_alerts(connections.everything())
        for channel in alerts.channels():
            assert (
                alerts.told_of(channel)
                == {each.id for each in open_alerts if channel.wants(each, {})}
                != set()
            )


@pytest.mark.engines("sqlite")
def test_its_backup_is_restored_on_a_new_machine(known, tmp_path, start_app):
    backup, settings = unpack("backup.db", tmp_path / "backup.db"), Settings(data_dir=tmp_path / "data")
    before = contents(f"sqlite:///{backup}")

    backups.restore(settings, backup, its_key=KEY)
    app = start_app(settings)

    after = contents(f"sqlite:///{settings.data_dir}/hookwatch.db")
    assert differences(before, after, DISTRUSTED_IN_A_BACKUP) == {}
    with app.app_context():
        for place in ("connections.password", "alert_channels.url", "heartbeats.url", "captures.secret"):
            assert secrets_in(place) == known["secrets"][place]


def test_the_comparison_allows_what_is_added_and_nothing_else():
    before = {("users", (1,)): {"role": "admin"}}

    assert not differences(before, {("users", (1,)): {"role": "admin", "new": 1}, ("teams", (1,)): {}})
    for after in ({}, {("users", (1,)): {}}, {("users", (1,)): {"role": "viewer"}}):
        assert list(differences(before, after)) == [("users", (1,), "role")]


def test_a_released_migration_is_never_edited():
    released = (assets.MIGRATIONS / "versions/0001_first_schema.py").read_bytes()

    assert hashlib.sha256(released).hexdigest() == (
        "24f3a37ae2e7dd6b81a0fe612105ea5464de96ff965b05cf91bd91247c881283"
    )
