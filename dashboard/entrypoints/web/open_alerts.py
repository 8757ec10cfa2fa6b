"""The open alerts that a page counts, read once for each request."""

from typing import cast

from flask import g

from dashboard.entrypoints.web import scope
from dashboard.monitoring.alerts import queries
from dashboard.monitoring.alerts.models import Alert


def in_scope() -> list[Alert]:
    """Of the connection that the reader has chosen, or of all."""
    if "open_alerts" not in g:
        chosen = scope.connection_if_known()
        g.open_alerts = queries.open_alerts([chosen] if chosen else scope.all_connections())
    return cast(list[Alert], g.open_alerts)
