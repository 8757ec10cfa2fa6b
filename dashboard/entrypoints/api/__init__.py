"""The JSON API and the CSV exports."""

from flask import Flask

from dashboard.entrypoints.api import (
    captures,
    event_exports,
    exports,
    incident_exports,
    incidents,
    lists,
    metrics,
    openapi,
    raw_events,
    redeliveries,
    replays,
    report_exports,
)


def init_app(app: Flask) -> None:
    for module in (lists, incidents, captures, raw_events, redeliveries, replays, openapi):
        app.extensions["csrf"].exempt(module.blueprint)  # They take a token, and never a cookie.
        app.register_blueprint(module.blueprint, url_prefix="/api/v1")
    app.register_blueprint(exports.blueprint)
    app.register_blueprint(event_exports.blueprint)
    app.register_blueprint(report_exports.blueprint)
    app.register_blueprint(incident_exports.blueprint)
    app.register_blueprint(metrics.blueprint)
    openapi.spec.app = app
