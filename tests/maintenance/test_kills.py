"""`kill -9` at the worst moments of a backup, a restore and a move."""

import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from dashboard.core import files
from dashboard.mirror.deliveries.models import Delivery
from tests.support.databases import KEY

pytestmark = pytest.mark.engines("sqlite")

PROGRAM = """
import os, sys, sqlalchemy as sa
from dashboard.entrypoints.cli import main
die = lambda *_: os.kill(os.getpid(), 9)
{trap}
main()
"""
BEFORE_A_RENAME = """
left = iter(range({number}))
def watch(event, arguments):
    if event == "os.rename" and ".hookwatch-" not in str(arguments[1]) and next(left, None) is None:
        die()
sys.addaudithook(watch)
"""
AT_THE_COMMIT_OF_THE_COPY = """
@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def watch(_connection, _cursor, statement, *_):
    if statement.startswith("ANALYZE"):
        sa.event.listen(sa.orm.Session, "{moment}", die)
"""


@pytest.fixture
def killed(hookwatch, stop):
    """Runs a command in a process that kills itself when the trap springs, and says whether it did."""

    def run(trap, *arguments):
        stop()
        ended = subprocess.run(
            [sys.executable, "-c", PROGRAM.format(trap=trap), *arguments], capture_output=True
        )
        assert ended.returncode in (0, -signal.SIGKILL), ended.stderr
        return bool(ended.returncode)

    return run


def test_the_next_backup_removes_what_a_killed_one_left_but_not_a_running_ones_draft(hookwatch, killed):
    with files.draft_of(Path("other.db")) as running:
        assert killed(BEFORE_A_RENAME.format(number=0), "backup", "backup.db")
        assert len(list(Path().glob(".hookwatch-*"))) == 2

        assert not hookwatch("backup", "backup.db").failed

        assert [each.name for each in Path().glob(".hookwatch-*")] == [running.parent.name]


def test_a_killed_restore_leaves_the_old_database_or_the_restored_one(hookwatch, killed, mirror, ish, shop):
    ish.add_delivery(shop)
    mirror.sync()
    hookwatch("backup", "backup.db")
    ish.add_delivery(shop)
    mirror.sync()

    for number in count():
        if not killed(BEFORE_A_RENAME.format(number=number), "restore", "backup.db"):
            break
        assert len(hookwatch("deliveries", "--json").out.splitlines()) in (1, 2)

    assert number > 1
    assert len(mirror.all(Delivery)) == 1


@pytest.mark.parametrize("moment", ["before_commit", "after_commit"])
def test_a_killed_move_leaves_sqlite_shut_and_is_finished_by_running_it_again(
    hookwatch, killed, new_postgresql, monkeypatch, mirror, ish, shop, moment
):
    def on(url, *arguments):
        monkeypatch.setenv("HOOKWATCH_DATABASE_URL", url)
        monkeypatch.setenv("HOOKWATCH_SECRET_KEY", url and KEY)
        return hookwatch(*arguments)

    dead, target = ish.add_delivery(shop), new_postgresql("migrated")
    mirror.sync()
    monkeypatch.setenv("HOOKWATCH_DATABASE_URL", target)
    monkeypatch.setenv("HOOKWATCH_SECRET_KEY", KEY)

    assert killed(AT_THE_COMMIT_OF_THE_COPY.format(moment=moment), "move-to-postgresql")

    assert "was cut short" in on("", "deliveries").error
    assert "with that database" in on(new_postgresql("migrated"), "move-to-postgresql").error
    assert "Deliveries: 1." in on(target, "move-to-postgresql").out
    assert dead.id in on(target, "deliveries", "--json").out
    assert "has moved to PostgreSQL" in on("", "deliveries").error
