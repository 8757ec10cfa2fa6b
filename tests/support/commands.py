"""Runs the command in this process, as `main` does, with the test's settings in its environment."""

import io
import logging
import sys
from contextvars import Context
from dataclasses import dataclass

import pytest

from dashboard.core.database import db
from dashboard.entrypoints.cli import main
from dashboard.maintenance import storage
from tests.support.processes import environment_of


@dataclass
class Result:
    failed: bool
    out: str
    error: str


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def hookwatch(app, settings, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in environment_of(settings).items():
        monkeypatch.setenv(name, value)

    def run(*arguments, stdin="", terminal=False):
        db.session.commit()
        monkeypatch.setattr(sys, "argv", ["hookwatch", *arguments])
        monkeypatch.setattr(sys, "stdin", (Terminal if terminal else io.StringIO)(stdin))
        with pytest.raises(SystemExit) as ended:
            Context().run(main)
        printed = capsys.readouterr()
        return Result(bool(ended.value.code), printed.out, printed.err + str(ended.value.code or ""))

    log = logging.getLogger("dashboard")
    level = log.level
    yield run
    log.setLevel(level)  # Some commands silence it.


@pytest.fixture
def stop(app):
    """Lets go of the database as a stopped server would. The test's next read opens it again."""

    def let_go():
        db.session.rollback()
        storage.close(app)

    return let_go


@pytest.fixture
def go_back(hookwatch, stop):
    """Restores the file `backup.db`."""

    def restore(*options):
        stop()
        return hookwatch("restore", "backup.db", *options)

    return restore


@pytest.fixture
def rotation(mirror, shop):
    """A checklist that holds a new secret."""
    mirror.sync()
    return mirror.rotate(shop)
