"""Every signing secret of a connection, with its age and the day on which it is due to be rotated."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health.checks.secrets import old, secret_age
from dashboard.monitoring.health.readings import Readings
from dashboard.operations.rotation import queries as cutovers
from dashboard.operations.rotation.models import Cutover


@dataclass(frozen=True)
class SecretAge:
    endpoint: Endpoint
    due_at: datetime | None
    """None if the endpoint is out of use. Where the secret's age is unknown, the latest that it can be."""
    overdue: bool
    cutover: Cutover | None
    """Its open checklist."""


@dataclass(frozen=True)
class SecretAges:
    connection: Connection
    limit: timedelta
    rows: list[SecretAge]
    """The one that is due first comes first."""


def secret_ages(connection: Connection) -> SecretAges:
    readings = Readings(connection)
    limit = readings.limits.secret_age
    open_cutovers = {each.endpoint_id: each for each in cutovers.unfinished(connection)}
    overdue, rows = {finding.subject for finding in old(readings)}, []
    for endpoint in readings.every_endpoint:
        left = limit - secret_age(readings, endpoint)
        due_at = None if readings.is_out_of_use(endpoint) else readings.now + left
        rows.append(SecretAge(endpoint, due_at, endpoint in overdue, open_cutovers.get(endpoint.id)))
    return SecretAges(
        connection, limit, sorted(rows, key=lambda row: (not row.due_at, row.due_at or readings.now))
    )
