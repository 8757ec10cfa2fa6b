"""Starts the app without its pages and API, which is all that most commands need."""

import gc
from typing import Any

from flask import Flask, request

from dashboard.core import assets
from dashboard.core.leases import wait_for_lease
from dashboard.core.transactions import transaction
from dashboard.maintenance import restoring, storage
from dashboard.mirror.connections.actions import adopt_settings
from dashboard.mirror.deliveries import incident_scopes
from dashboard.mirror.sync.schedule import ensure_tasks
from dashboard.monitoring.incidents import queries as incidents
from dashboard.settings import Settings

# A sync would have the collector walk its batch, and all that has been imported, over and over.
gc.freeze()
gc.set_threshold(10_000)


class App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Name the route and not the path, which may hold an id from a payload."""
        self.logger.error("Exception on %s [%s]", request.url_rule, request.method, exc_info=exc_info)


def open_app(settings: Settings) -> Flask:
    """Creates or upgrades the database when it must."""
    app = App("dashboard", template_folder=assets.TEMPLATES, static_folder=assets.STATIC)
    app.extensions["settings"] = settings
    app.config["SIMULATOR_URL"] = None
    storage.open_storage(app, settings)
    incident_scopes.register(app, incidents.find_scope)
    apply_settings(app)
    return app


def apply_settings(app: Flask) -> None:
    """Store the connections that the settings name, and give each its sync tasks."""
    with app.app_context(), wait_for_lease("start-up") as lease:
        restoring.hold_if_restored(lease)
        with transaction():
            adopt_settings()
            ensure_tasks()
