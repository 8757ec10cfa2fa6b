"""Adds the pages to the app. It is not in `__init__`, so that a command can borrow a helper without loading them."""

from datetime import timedelta
from importlib import import_module
from pkgutil import iter_modules

from flask import Flask
from werkzeug.routing import IntegerConverter

from dashboard.accounts import sso
from dashboard.entrypoints.web import (
    access,
    errors,
    forms,
    htmx,
    pages,
    payload_audit,
    protection,
    scope,
    templating,
    translation,
)
from dashboard.entrypoints.web.pages import auth, hooks
from dashboard.settings import Settings


class KeyConverter(IntegerConverter):
    """A number in a path that is short enough to be a row's key."""

    regex = r"[0-9]{1,9}"


def init_app(app: Flask, settings: Settings, simulator_url: str | None) -> None:
    sso.roles_by_group(settings)  # A mistake in it stops the start, and not the first sign-in.
    app.config.update(SIMULATOR_URL=simulator_url, SEND_FILE_MAX_AGE_DEFAULT=timedelta(days=365))
    app.url_map.converters["key"] = KeyConverter
    htmx.init_app(app)
    # Before the CSRF check, so that an ended session leads to sign-in and not to an error.
    access.init_app(app)
    protection.init_app(app, settings)
    app.extensions["csrf"].exempt(hooks.blueprint)  # It takes a signature, and never a cookie.
    for view in auth.CHECK_THEIR_OWN_TOKEN:
        app.extensions["csrf"].exempt(view)
    payload_audit.init_app(app)
    scope.init_app(app)
    forms.init_app(app)
    translation.init_app(app)
    templating.init_app(app)
    errors.init_app(app)
    for page in iter_modules(pages.__path__):
        if page.name != "demo" or simulator_url:
            app.register_blueprint(import_module(f"{pages.__name__}.{page.name}").blueprint)
