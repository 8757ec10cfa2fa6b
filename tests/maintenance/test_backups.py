import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from dashboard.accounts.models import Session
from dashboard.core.errors import UserError
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.operations.capture import actions as captures
from dashboard.operations.recovery import actions
from dashboard.operations.rotation import secrets
from dashboard.simulator import Fault
from tests.support.holding import reply_held
from tests.support.mirror import ACTOR, calls
from tests.support.postgres import program

pytestmark = pytest.mark.engines("sqlite")


@pytest.fixture
def connection_settings(connection_settings):
    return connection_settings | {"capture_url": "http://127.0.0.1:1"}


def test_a_backup_is_one_private_file_and_says_where_the_key_is(hookwatch, mirror, settings, ish, shop):
    ish.add_delivery(shop)
    mirror.sync()

    result = hookwatch("backup", "backup.db")

    assert f"Save {settings.data_dir}/secret.key separately" in result.out
    [backup] = Path().glob("*backup*")
    assert backup.stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT count(*) FROM deliveries").fetchone() == (1,)


def test_a_backup_overwrites_nothing_unasked_and_never_the_database(hookwatch, settings, monkeypatch):
    Path("backup.db").write_text("precious")

    assert "already exists" in hookwatch("backup", "backup.db").error
    assert "own files" in hookwatch("backup", "data/hookwatch.db", "--overwrite").error
    assert "No such file or directory" in hookwatch("backup", "missing/backup.db").error
    assert Path("backup.db").read_text() == "precious"
    assert not hookwatch("backup", "backup.db", "--overwrite").failed
    monkeypatch.setenv("HOOKWATCH_DATA_DIR", "mistyped")
    assert "There is no database" in hookwatch("backup", "empty.db").error


@pytest.mark.parametrize("options", [[], ["--no-carry-over"]])
def test_what_was_sent_after_the_backup_is_not_sent_again(
    hookwatch, go_back, mirror, sim, ish, shop, options
):
    dead = [ish.add_delivery(shop) for _ in range(4)]
    mirror.sync()
    job = mirror.start_job()
    hookwatch("backup", "backup.db")
    mirror.run_jobs()
    later = ish.add_endpoint("https://later.example.com/hooks")

    assert "until a full sync" in go_back(*options).out

    assert (job.state, job.halt) == ("paused", "restored")
    assert not mirror.situation().freshness.fresh
    sim.faults.add(Fault.CUT, path=f"{later.id}/deliveries$", times=None)
    for not_enough in (mirror.quick, mirror.sync):
        not_enough()
        for send in (lambda: actions.resume(job, ACTOR), lambda: mirror.rotate(shop)):
            with pytest.raises(UserError, match="waits for a full sync"):
                send()

    sim.faults.clear()
    sim.settle()
    mirror.sync()
    assert job.state == "paused"
    actions.resume(job, ACTOR)
    mirror.run_jobs()
    assert job.state == "done"
    assert len(calls(sim, "/redeliver")) == len(dead)
    assert {chain.state for chain in mirror.all(Chain)} == {"recovered"}
    assert len(mirror.audit("database.restore")) == len(mirror.audit("connection.settle")) == 1


def test_a_call_in_flight_at_the_backup_is_settled_by_looking(
    app, hookwatch, go_back, mirror, sim, ish, shop
):
    dead = ish.add_delivery(shop)
    mirror.sync()
    mirror.click_redeliver(dead)
    with reply_held(app, sim, "/redeliver", mirror.run_jobs):
        hookwatch("backup", "backup.db")

    go_back("--no-carry-over")

    assert mirror.chain(dead).state == "unconfirmed"
    mirror.sync()
    assert [call.state for call in mirror.all(Operation)] == ["succeeded"]


def test_sessions_tokens_and_secrets_are_not_trusted_after_a_restore(
    hookwatch, go_back, mirror, sim, operator, rotation
):
    capture = captures.turn_on(mirror.connection, [], ACTOR)
    hookwatch("backup", "backup.db")

    go_back("--no-carry-over")
    hookwatch("user", "review", "--yes")

    assert not mirror.all(Session)
    assert operator.get("/").url == "/login"
    assert mirror.connection.refresh_token is None
    assert (rotation.step, secrets.reveal(rotation, ACTOR), capture.phase) == ("in_doubt", None, "in_doubt")
    operator.sign_in("operator@example.com")
    assert "may have been replaced since" in operator.get(f"/rotations/{rotation.id}").text


def test_a_restore_is_refused_while_the_database_is_in_use(hookwatch):
    hookwatch("backup", "backup.db")

    assert "Stop every server and worker first" in hookwatch("restore", "backup.db").error


def test_the_database_that_is_replaced_is_kept_and_can_be_put_back(
    hookwatch, go_back, stop, mirror, settings, ish, shop
):
    hookwatch("backup", "backup.db")
    ish.add_delivery(shop)
    mirror.sync()

    printed = go_back().out

    [kept] = settings.data_dir.glob("hookwatch.db.replaced-*")
    assert str(kept) in printed
    assert not mirror.all(Delivery)
    stop()
    assert not hookwatch("restore", str(kept)).failed
    assert len(mirror.all(Delivery)) == 1


def test_a_file_that_is_no_good_backup_replaces_nothing(hookwatch, go_back, mirror, settings, ish, shop):
    hookwatch("backup", "backup.db")
    good = Path("backup.db").read_bytes()
    with closing(sqlite3.connect("backup.db")) as copy, copy:
        copy.execute("UPDATE alembic_version SET version_num = '9999'")
    newer = Path("backup.db").read_bytes()
    ish.add_delivery(shop)
    mirror.sync()

    for content, words in [
        (b"", "not a Hookwatch database"),
        (b"a shopping list" * 99, "not a database"),
        (good[: len(good) // 2], "malformed"),
        (newer, "newer Hookwatch"),
    ]:
        Path("backup.db").write_bytes(content)
        assert words in go_back().error

    assert len(mirror.all(Delivery)) == 1
    assert not list(settings.data_dir.glob("*.replaced-*"))


def test_on_a_new_machine_a_backup_needs_its_key_or_gives_up_its_secrets(hookwatch, settings, monkeypatch):
    hookwatch("backup", "backup.db")
    for name in ("BASE_URL", "ORGANIZATION_ID", "EMAIL", "PASSWORD"):
        monkeypatch.delenv(f"ISHTARAN_{name}")

    monkeypatch.setenv("HOOKWATCH_DATA_DIR", "with")
    assert "needs the key that it was made with" in hookwatch("restore", "backup.db").error
    assert not hookwatch("restore", "backup.db", "--key-file", "data/secret.key").failed
    assert not hookwatch("sync").failed

    monkeypatch.setenv("HOOKWATCH_DATA_DIR", "without")
    assert not hookwatch("restore", "backup.db", "--without-key").failed
    assert "The password was lost" in hookwatch("sync").error


def test_a_backup_that_is_copied_into_place_by_hand_is_held_too(hookwatch, stop, start_app, mirror, settings):
    hookwatch("backup", "backup.db")
    stop()
    Path("backup.db").replace(settings.data_dir / "hookwatch.db")

    start_app(settings)

    assert "waits for a full sync" in mirror.connection.why_read_only


@pytest.mark.engines("postgresql")
def test_a_loaded_dump_is_noticed_and_held(mirror, viewer, start_app, settings, database, ish, shop):
    for _ in range(2):
        ish.add_delivery(shop)
    mirror.sync()
    job, url = mirror.start_job(), database["database_url"]
    subprocess.run(
        [program("pg_dump"), "--format=custom", "--file=dump", url], check=True, cwd=settings.data_dir
    )
    subprocess.run(
        [program("pg_restore"), "--clean", "--dbname", url, "dump"], check=True, cwd=settings.data_dir
    )

    start_app(settings)

    assert "waits for a full sync" in mirror.connection.why_read_only
    assert job.state == "paused"
    assert "hookwatch user review" in viewer.sign_in("viewer@example.com").refusal


@pytest.mark.engines("sqlite", "postgresql")
def test_a_snapshot_is_held_on_request(hookwatch, stop, mirror, shop):
    mirror.sync()
    assert "Stop every server" in hookwatch("restored").error
    stop()

    assert "until a full sync" in hookwatch("restored").out

    assert "waits for a full sync" in mirror.connection.why_read_only
    assert not hookwatch("sync").failed
    assert mirror.connection.why_read_only is None
