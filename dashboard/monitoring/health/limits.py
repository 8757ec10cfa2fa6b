"""The limits that define a finding, where an admin has a say in them."""

from dataclasses import dataclass
from datetime import timedelta

from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring import rule_settings
from dashboard.monitoring.health.kinds import FindingKind

FAILING_EVENTS = 2
LONE_AGE = timedelta(minutes=15)
"""One event that has failed for this long, with no success since, is an outage too."""
PERSISTENT_AGE = timedelta(minutes=1)
"""A deploy is over by then."""
SILENT_EVENTS = 20
SILENT_MINUTES = 45
SECRET_DAYS = 90


@dataclass(frozen=True)
class Limits:
    failing_events: int
    silent_events: int
    silence: timedelta
    secret_age: timedelta


def current(connection: Connection) -> Limits:
    """A lowered threshold lowers the limit, so that every alert has its finding. A raised one hides nothing.

    The exception is a secret's age, which is a matter of policy and never stands in the way of an all-clear.
    """
    stored = rule_settings.thresholds(connection)

    def lowest(kind: FindingKind, name: str, default: int) -> int:
        return min(default, stored[kind].get(name, default))

    return Limits(
        failing_events=lowest(FindingKind.FAILING, "events", FAILING_EVENTS),
        silent_events=lowest(FindingKind.SILENT, "events", SILENT_EVENTS),
        silence=timedelta(minutes=lowest(FindingKind.SILENT, "minutes", SILENT_MINUTES)),
        secret_age=timedelta(days=stored[FindingKind.OLD_SECRET].get("days", SECRET_DAYS)),
    )


def lone_attempts(endpoint: Endpoint) -> int:
    return endpoint.connection.profile.retries.attempts_after(LONE_AGE)


def persistent_attempts(endpoint: Endpoint) -> int:
    return endpoint.connection.profile.retries.attempts_after(PERSISTENT_AGE)
