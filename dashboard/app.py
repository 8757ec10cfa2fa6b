"""The app factory."""

import gc

from flask import Flask

from dashboard import api, assets, restoring, storage, web
from dashboard import settings as configuration
from dashboard.connections.actions import adopt_settings
from dashboard.core.leases import wait_for_lease
from dashboard.settings import Settings
from dashboard.sync.schedule import lay_tracks

# A sync would have the collector walk its batch, and all that has been imported, over and over.
gc.freeze()
gc.set_threshold(10_000)


def create_app(settings: Settings | None = None, *, simulator_url: str | None = None) -> Flask:
    """`simulator_url` makes it the demo, with the panel that steers that simulator."""
    settings = settings or configuration.load()
    app = Flask("dashboard", template_folder=assets.TEMPLATES, static_folder=assets.STATIC)
    app.extensions["settings"] = settings
    storage.open_storage(app, settings)
    web.init_app(app, settings, simulator_url)
    api.init_app(app)
    with app.app_context(), wait_for_lease("start-up") as lease:
        restoring.hold_if_restored(lease)
        adopt_settings()
        lay_tracks()
    return app
