"""Gives notices the paths of pages, also in the worker, which has no request."""

from flask.sansio.app import App

from dashboard.monitoring.alerts import links


def init_app(app: App) -> None:
    links.register(app, RoutedPaths(app))


class RoutedPaths:
    def __init__(self, app: App) -> None:
        self.app = app

    def alert(self, alert_id: int) -> str:
        return self._build("alerts.show", id=alert_id)

    def target(self, target: str, connection: str) -> str:
        return target

    def open_alerts(self, connection: str | None = None) -> str:
        return self._build("alerts.index", connection=connection)

    def past_alerts(self, connection: str) -> str:
        return self._build("alerts.past", connection=connection)

    def _build(self, view: str, **values: object) -> str:
        return self.app.url_map.bind("").build(view, values)
