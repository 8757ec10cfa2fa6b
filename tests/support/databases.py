"""A fresh, migrated database for each test, on SQLite, on PostgreSQL, or once on each."""

import shutil
from itertools import count

import pytest

from dashboard.app import create_app
from dashboard.maintenance import storage
from dashboard.settings import Settings
from tests.support.postgres import Postgres

SQLITE, POSTGRESQL = "sqlite", "postgresql"
KEY = "a key for the tests alone"

ON_BOTH = (
    "accounts/test_accounts.py",
    "accounts/test_old_tabs.py::test_a_re",
    "monitoring/alerts/test_transitions.py::test_neither_a_second_worker",
    "monitoring/alerts/test_transitions.py::test_a_relapse",
    "monitoring/alerts/test_channels.py::test_a_channel_that_was_down",
    "entrypoints/api/test_metrics.py",
    "audit/",
    "mirror/events/test_events.py",
    "mirror/events/test_receiver.py::test_simultaneous",
    "mirror/events/test_receiver.py::test_a_replay_under_a_borrowed",
    "mirror/events/test_stored_matches.py::test_a_groups_events",
    "mirror/events/test_stored_matches.py::test_a_burst_is_stored",
    "mirror/connections/test_sign_in.py::test_many",
    "core/",
    "mirror/deliveries/test_store.py",
    "operations/recovery/test_previews.py::test_dismissing",
    "operations/recovery/test_previews.py::test_pasted",
    "operations/recovery/test_jobs.py::test_three_clicks",
    "operations/recovery/test_jobs.py::test_overlapping",
    "operations/recovery/test_jobs.py::test_pause",
    "operations/recovery/test_one_click.py::test_operators_and_workers",
    "operations/recovery/test_one_click.py::test_a_crash",
    "operations/recovery/test_one_click.py::test_a_late_reply",
    "mirror/sync/test_full_pass.py",
    "entrypoints/web/test_filters.py::test_a_filter_shows",
    "entrypoints/web/test_filters.py::test_by_endpoint",
    "entrypoints/web/test_filters.py::test_each_count",
    "entrypoints/web/test_filters.py::test_paging",
    "entrypoints/web/test_search.py::test_it_finds",
)
"""The starts of the tests' names, where the engine matters most. `--postgresql` runs the rest there too."""
ON_SQLITE_ALONE = ("operations/recovery/test_ten_thousand.py",)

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
