"""The signature doctor."""

from dashboard.providers.doctor.causes import Cause
from dashboard.providers.doctor.diagnosis import MAX_BODY, MAX_HEADERS, Diagnosis, arrival_time, diagnose

__all__ = ["MAX_BODY", "MAX_HEADERS", "Cause", "Diagnosis", "arrival_time", "diagnose"]
