"""The pages that a notice links to. The web layer knows their paths, and registers itself here."""

from typing import Protocol, cast

from flask import current_app
from flask.sansio.app import App

from dashboard.monitoring.health.targets import Target


class PagePaths(Protocol):
    """Each path starts at the root of Hookwatch's site. `connection` is a connection's name."""

    def alert(self, alert_id: int) -> str: ...

    def target(self, target: Target, connection: str) -> str: ...

    def open_alerts(self, connection: str | None = None) -> str: ...

    def past_alerts(self, connection: str) -> str: ...


def register(app: App, page_paths: PagePaths) -> None:
    app.extensions["page_paths"] = page_paths


def paths() -> PagePaths:
    return cast(PagePaths, current_app.extensions["page_paths"])
