"""The signature doctor."""

from dashboard.providers.doctor.diagnosis import MAX_BODY, arrival_time, diagnose, require_small
from dashboard.providers.doctor.headers import MAX_HEADERS
from dashboard.providers.doctor.results import Diagnosis, Mistake
from dashboard.providers.doctor.wording import explain

__all__ = [
    "MAX_BODY",
    "MAX_HEADERS",
    "Diagnosis",
    "Mistake",
    "arrival_time",
    "diagnose",
    "explain",
    "require_small",
]
