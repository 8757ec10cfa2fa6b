"""Starts apps. Most tests get one that is kept, with a database of their own under it.

Compiling a new app's routes, templates and SQL takes longer than most tests do.
"""

from urllib.parse import urlsplit

import pytest
import sqlalchemy as sa
from jinja2 import FileSystemBytecodeCache

from dashboard.app import create_app
from dashboard.core import folder_locks, keyring
from dashboard.core.database import db
from dashboard.maintenance import starting, storage


def pytest_configure(config):
    config.addinivalue_line("markers", "new_app: the test changes its app for good, or needs a real start")


class KeptApp:
    def __init__(self, app):
        self.app = app
        self.config, self.extensions = dict(app.config), dict(app.extensions)
        self.url = app.config["SQLALCHEMY_DATABASE_URI"]
        with app.app_context():
            sa.event.listen(db.engine, "do_connect", self._connect)

    def restart(self, settings):
        """On a database that needs no upgrade."""
        app = self.app
        self.url = settings.database_url or storage.sqlite_url(settings.data_dir)
        app.testing = True
        app.config.clear()
        app.config.update(self.config, SECRET_KEY=storage.secret_key(settings))
        app.extensions = self.extensions | {"settings": settings}
        if not settings.database_url:
            app.extensions["storage_lock"] = folder_locks.share(settings.data_dir)
        with app.app_context():
            keyring.load()
        starting.apply_settings(app)
        return app

    def _connect(self, dialect, _record, arguments, options):
        arguments[:], place = dialect.create_connect_args(sa.make_url(self.url))
        options.update(place)


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture(scope="session")
def kept_apps():
    return {}


@pytest.fixture
def start_app(compiled_templates):
    """Starts a new app, as often as a test likes."""
    apps = []

    def start(settings):
        apps.append(app := create_app(settings))
        app.testing = True
        app.jinja_env.bytecode_cache = compiled_templates
        return app

    yield start
    for app in apps:
        storage.close(app)


@pytest.fixture
def app(request, start_app, kept_apps, engine, settings):
    # The settings that an app reads only while it is built.
    kind = (engine, settings.public_url, settings.trusted_proxies, urlsplit(settings.capture_url or "").path)
    if request.node.get_closest_marker("new_app"):
        app = start_app(settings)
    elif kind in kept_apps:
        app = kept_apps[kind].restart(settings)
    else:
        kept_apps[kind] = KeptApp(app := start_app(settings))
    with app.app_context():
        yield app
    storage.close(app)
