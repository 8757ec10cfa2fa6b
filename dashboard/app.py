"""The app factory."""

import gc

from flask import Flask

from dashboard import settings as configuration
from dashboard.entrypoints.api import routes as api
from dashboard.entrypoints.web import assembly as web
from dashboard.maintenance import starting
from dashboard.settings import Settings

gc.freeze()  # The pages and the API stay for good, so the collector need not walk them.


def create_app(settings: Settings | None = None, *, simulator_url: str | None = None) -> Flask:
    """Open the database, and build the app. With `simulator_url` it is the demo, which steers that simulator."""
    settings = settings or configuration.load()
    app = starting.open_app(settings)
    web.init_app(app, settings, simulator_url)
    api.init_app(app)
    return app
