"""The signature doctor."""

from dashboard.providers.doctor.causes import Cause
from dashboard.providers.doctor.diagnosis import MAX_BODY, Diagnosis, arrival_time, diagnose
from dashboard.providers.doctor.headers import MAX_HEADERS

__all__ = ["MAX_BODY", "MAX_HEADERS", "Cause", "Diagnosis", "arrival_time", "diagnose"]
