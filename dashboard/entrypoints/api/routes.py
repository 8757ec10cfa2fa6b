"""Adds the API and the exports to the app."""

from flask import Flask

from dashboard.entrypoints.api import (
    alert_rules,
    alerts,
    audit,
    captures,
    channels,
    connections,
    dismissals,
    endpoint_moves,
    endpoints,
    erasures,
    event_exports,
    exports,
    findings,
    incident_exports,
    incidents,
    jobs,
    lists,
    metrics,
    openapi,
    payments,
    raw_events,
    redeliveries,
    replays,
    report_exports,
    reports,
    rotations,
    secret_ages,
    suspensions,
    sync,
    tokens,
    users,
)

RESOURCES = (
    alert_rules,
    alerts,
    audit,
    captures,
    channels,
    connections,
    dismissals,
    endpoint_moves,
    endpoints,
    erasures,
    findings,
    incidents,
    jobs,
    lists,
    openapi,
    payments,
    raw_events,
    redeliveries,
    replays,
    reports,
    rotations,
    secret_ages,
    suspensions,
    sync,
    tokens,
    users,
)


def init_app(app: Flask) -> None:
    # With its own `int`, werkzeug answers 405 and not 404 to a number past `max`, if the path has two methods.
    app.url_map.converters["int"] = app.url_map.converters["key"]
    for module in RESOURCES:
        app.extensions["csrf"].exempt(module.blueprint)  # They take a token, and never a cookie.
        app.register_blueprint(module.blueprint, url_prefix="/api/v1")
    app.register_blueprint(exports.blueprint)
    app.register_blueprint(event_exports.blueprint)
    app.register_blueprint(report_exports.blueprint)
    app.register_blueprint(incident_exports.blueprint)
    app.register_blueprint(metrics.blueprint)
    openapi.spec.app = app
