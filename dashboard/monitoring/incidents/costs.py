"""The captured events behind an incident's deliveries, and the money in them."""

from dashboard.monitoring.incidents.figures import Figures
from dashboard.monitoring.incidents.members import Period
from dashboard.monitoring.incidents.models import Incident


def of(incident: Incident, period: Period) -> Figures:
    return Figures()
