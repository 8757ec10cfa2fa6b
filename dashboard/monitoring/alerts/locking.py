"""The lock under which rules, channels and the heartbeat are changed."""

from dashboard.core.database import lock
from dashboard.core.installation import Installation


def lock_settings() -> None:
    """A rule or a heartbeat may have no row yet, and names are compared across channels."""
    lock(Installation, 1)
