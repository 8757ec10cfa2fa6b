"""Gives a command the app, without its pages and API."""

import click

from dashboard import settings
from dashboard.entrypoints import logs
from dashboard.maintenance import starting, storage

DEFAULT_PORT = 8000


def enter_app(loaded: settings.Settings | None = None) -> None:
    """Work inside the app until the command ends. What goes wrong is the command's to print, and not logged."""
    app, command = starting.open_app(loaded or settings.load()), click.get_current_context()
    command.call_on_close(lambda: storage.close(app))
    command.with_resource(app.app_context())
    logs.silence_warnings()
