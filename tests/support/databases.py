"""A fresh, migrated database for each test, on SQLite, on PostgreSQL, or once on each."""

import shutil
from itertools import count

import pytest

from dashboard import storage
from dashboard.app import create_app
from dashboard.settings import Settings
from tests.support.postgres import Postgres

SQLITE, POSTGRESQL = "sqlite", "postgresql"
KEY = "a key for the tests alone"

ON_BOTH = (
    "accounts/test_accounts.py",
    "accounts/test_old_tabs.py::test_a_re",
    "alerts/test_life.py::test_neither_a_second_worker",
    "alerts/test_life.py::test_a_relapse",
    "alerts/test_channels.py::test_a_channel_that_was_down",
    "api/test_metrics.py",
    "audit/",
    "capture/test_events.py",
    "capture/test_receiver.py::test_simultaneous",
    "capture/test_receiver.py::test_a_replay_under_a_borrowed",
    "connections/test_sign_in.py::test_many",
    "core/",
    "deliveries/test_store.py",
    "redelivery/test_choosing.py::test_dismissing",
    "redelivery/test_choosing.py::test_pasted",
    "redelivery/test_jobs.py::test_three_clicks",
    "redelivery/test_jobs.py::test_overlapping",
    "redelivery/test_jobs.py::test_pause",
    "redelivery/test_one_click.py::test_operators_and_workers",
    "redelivery/test_one_click.py::test_a_crash",
    "redelivery/test_one_click.py::test_a_late_reply",
    "sync/test_full_pass.py",
    "web/test_filters.py::test_a_filter_shows",
    "web/test_filters.py::test_by_endpoint",
    "web/test_filters.py::test_each_count",
    "web/test_filters.py::test_paging",
    "web/test_search.py::test_it_finds",
)
"""The starts of the tests' names, where the engine matters most. `--postgresql` runs the rest there too."""
ON_SQLITE_ALONE = ("redelivery/test_ten_thousand.py",)

numbers = count(1)


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Run every database test on PostgreSQL.")


def pytest_configure(config):
    config.addinivalue_line("markers", "engines(*names): the database engines that a test is about")


def pytest_generate_tests(metafunc):
    if "engine" in metafunc.fixturenames:
        metafunc.parametrize("engine", _engines(metafunc.definition), indirect=True)


def _engines(test):
    path = test.nodeid.removeprefix("tests/")
    if marker := test.get_closest_marker("engines"):
        return marker.args
    if path.startswith(ON_SQLITE_ALONE):
        return [SQLITE]
    if test.config.getoption("postgresql"):
        return [POSTGRESQL]
    return [SQLITE, POSTGRESQL] if path.startswith(ON_BOTH) else [SQLITE]


def migrate(**where):
    storage.close(create_app(Settings(**where)))


@pytest.fixture
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def empty_sqlite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    migrate(data_dir=folder)
    return folder


@pytest.fixture(scope="session")
def postgres():
    with Postgres("fsync=off", "autovacuum=off", "jit=off") as server:
        migrate(database_url=server.create("migrated"), secret_key=KEY)
        yield server


@pytest.fixture
def new_postgresql(postgres):
    """Makes databases that last as long as the test, and returns their URLs. By default they have no tables."""
    names = []

    def create(template="template0"):
        names.append(f"test_{next(numbers)}")
        return postgres.create(names[-1], template)

    yield create
    for name in names:
        postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(request, engine, tmp_path):
    """The settings that say where it is."""
    folder = tmp_path / "data"
    if engine == SQLITE:
        return {"data_dir": shutil.copytree(request.getfixturevalue("empty_sqlite"), folder)}
    folder.mkdir()
    url = request.getfixturevalue("new_postgresql")("migrated")
    return {"data_dir": folder, "database_url": url, "secret_key": KEY}
