"""A command imports only what it needs, and still knows all that can be stored. Each runs in a fresh process."""

import subprocess
import sys

from dashboard.entrypoints.cli import COMMANDS, load

LARGE = {"apprise", "psycopg", "alembic"}
FOR_PAGES = {"dashboard.entrypoints.web", "dashboard.entrypoints.api", "authlib", "wtforms", "gunicorn"}
LEFT_UNDECLARED = """
import importlib, pkgutil
import dashboard.maintenance.storage
from dashboard.core import database, messages

def declared():
    return {*database.db.metadata.tables, *messages._wordings}

at_first = declared()
for module in pkgutil.walk_packages(dashboard.__path__, "dashboard."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(*declared() - at_first)
"""


def printed_by(code):
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def imported_by(code):
    return printed_by(f"import sys; from dashboard.entrypoints.cli import *; {code}; print(*sys.modules)")


def test_help_imports_no_command():
    imported = imported_by("hookwatch(['--help'], standalone_mode=False)")

    assert {name for name in imported if name.startswith("dashboard.")} == {
        "dashboard.entrypoints",
        "dashboard.entrypoints.cli",
    }


def test_every_listed_command_is_the_one_that_runs():
    assert [load(name).name for name in COMMANDS] == list(COMMANDS)


def test_no_command_loads_a_large_library_that_it_may_not_need():
    assert not LARGE & imported_by("[*map(load, COMMANDS)]")


def test_commands_that_serve_nothing_import_neither_the_pages_nor_the_api():
    names = ["sync", "backup", "check", "doctor", "erase", "redeliver", "replay-job", "rotate", "simulate"]
    names += ["user", "token"]

    assert not FOR_PAGES & imported_by(f"[*map(load, {names})]")


def test_commands_that_print_the_shapes_of_the_api_load_no_route():
    for_routes = {"dashboard.entrypoints.web.pages", "spectree", "authlib", "wtforms", "gunicorn"}

    assert not for_routes & imported_by("[*map(load, ['deliveries', 'dead-letters', 'replay'])]")


def test_whatever_opens_the_database_knows_every_table_and_message():
    assert printed_by(LEFT_UNDECLARED) == set(), "Add its module to maintenance/declarations.py."


def test_sync_reads_no_catalog(tmp_path, monkeypatch, connection_settings, ish, shop):
    ish.add_delivery(shop)
    for name, value in (connection_settings | {"hookwatch_data_dir": tmp_path}).items():
        monkeypatch.setenv(name.upper(), str(value))

    assert "babel.messages" not in imported_by("hookwatch(['sync'], standalone_mode=False)")
    assert "babel.messages" in imported_by("from dashboard.core import languages; languages.load('es')")
