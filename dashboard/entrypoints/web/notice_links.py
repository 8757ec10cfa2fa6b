"""Gives notices the paths of pages, also in the worker, which has no request."""

from flask import Flask

from dashboard.entrypoints.web.targets import target_path
from dashboard.monitoring.alerts import links
from dashboard.monitoring.health.targets import Target


def init_app(app: Flask) -> None:
    links.register(app, RoutedPaths(app))


class RoutedPaths:
    def __init__(self, app: Flask) -> None:
        self.app = app

    def alert(self, alert_id: int) -> str:
        return self._build("alerts.show", id=alert_id)

    def target(self, target: Target, connection: str) -> str:
        with self.app.test_request_context(base_url="http://localhost/"):
            return target_path(target, connection)

    def open_alerts(self, connection: str | None = None) -> str:
        return self._build("alerts.index", connection=connection)

    def past_alerts(self, connection: str) -> str:
        return self._build("alerts.past", connection=connection)

    def _build(self, view: str, **values: object) -> str:
        return self.app.url_map.bind("").build(view, values)
