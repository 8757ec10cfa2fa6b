"""What the filter `incident` stands for. Incidents live a tier above, and register their look-up here."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, cast

from flask import current_app
from flask.sansio.app import App

from dashboard.mirror.endpoints.models import Endpoint


class IncidentScope(NamedTuple):
    """An endpoint's events that one suspension lost, or else that were created in [start, end)."""

    id: int
    endpoint: Endpoint
    suspension_id: int | None = None
    start: datetime | None = None
    end: datetime | None = None


Finder = Callable[[int], IncidentScope]


def register(app: App, finder: Finder) -> None:
    app.extensions["incident_scopes"] = finder


def find(incident_id: int) -> IncidentScope:
    return cast(Finder, current_app.extensions["incident_scopes"])(incident_id)
