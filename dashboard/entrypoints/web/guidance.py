"""How other pages take part in the setup guide."""

from flask import current_app, request, url_for

from dashboard.entrypoints.web import scope
from dashboard.monitoring.setup.guide import SetupGuide


def unfinished_guide() -> SetupGuide | None:
    """For a reminder. The demo is not there to be set up."""
    if current_app.config["SIMULATOR_URL"]:
        return None
    guide = SetupGuide(scope.all_connections())
    return guide if guide.left else None


def guide_or(url: str) -> str:
    """Where a form leads once it is done: back to the guide, if the guide led to it."""
    return url_for("setup.index") if "guide" in request.args else url
