"""Gives a command the app."""

import click
from flask import Flask

from dashboard import settings
from dashboard.app import create_app
from dashboard.entrypoints import logs
from dashboard.maintenance import storage


def load_app() -> Flask:
    """Creates or upgrades the database when it must."""
    loaded = settings.load()
    logs.configure(loaded)
    return create_app(loaded)


def enter_app(loaded: settings.Settings | None = None) -> None:
    """Work inside the app until the command ends. What goes wrong is the command's to print, and not logged."""
    app, command = create_app(loaded or settings.load()), click.get_current_context()
    command.call_on_close(lambda: storage.close(app))
    command.with_resource(app.app_context())
    logs.silence_warnings()
