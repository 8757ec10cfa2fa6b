"""The open alerts as every page shows them, and how the overview joins them to what needs action."""

from dataclasses import dataclass
from typing import cast

from flask import current_app, g

from dashboard.entrypoints.web import scope
from dashboard.ledger.models import Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.health import Health
from dashboard.monitoring.alerts import queries
from dashboard.monitoring.alerts.checks.work import REDELIVERIES
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.monitoring.health.situation import Concern, Topic
from dashboard.operations.recovery.models import Job
from dashboard.operations.rotation.models import Cutover
from dashboard.providers.protocol import Capability

SAME_AS = {
    Topic.SUSPENDED: [Rule.SUSPENDED],
    Topic.UNKNOWN_ENDPOINT: [Rule.UNKNOWN_STATUS],
    Topic.STALLED: [Rule.STALLED],
    Topic.CAPTURE: [Rule.CAPTURE_STOPPED, Rule.CAPTURE_FAILING],
    Topic.SYNC_DOWN: [Rule.SYNC_DOWN, Rule.REFUSED],
    Topic.MISSING: [Rule.INCOMPLETE],
    Topic.FAILING: [Rule.FAILING, Rule.STUCK],
    Topic.RETRYING: [Rule.STUCK],
    Topic.OWED: [Rule.OWED],
    Topic.UNCONFIRMED: [Rule.UNCONFIRMED],
    Topic.UNCONFIRMED_CALL: [Rule.UNCONFIRMED],
    Topic.CUTOVER: [Rule.ROTATION],
    Topic.JOB: [Rule.JOB_PAUSED],
}


@dataclass(frozen=True)
class Joined:
    all: list[Alert]
    leading: list[Alert]
    """The critical ones that no concern already tells of."""
    trailing: list[Alert]
    """The other ones that none tells of."""

    @property
    def need_a_channel(self) -> bool:
        return not current_app.config["SIMULATOR_URL"] and not queries.channels()

    def allow_all_clear(self, connection: Connection) -> bool:
        """Another connection's critical alert stands in the way only until someone has taken it."""
        return not any(
            alert.severity in (Severity.CRITICAL, Severity.WARNING)
            if alert.connection_id == connection.id
            else alert.severity is Severity.CRITICAL and alert.acknowledged_by is None
            for alert in self.all
        )


def open_alerts() -> list[Alert]:
    """Of the connection that the reader has chosen, or of all."""
    if "open_alerts" not in g:
        chosen = scope.connection_if_known()
        g.open_alerts = queries.open_alerts([chosen] if chosen else scope.all_connections())
    return cast(list[Alert], g.open_alerts)


def beside(concerns: list[Concern]) -> Joined:
    untold = [alert for alert in open_alerts() if not any(_tells_of(each, alert) for each in concerns)]
    leading = [alert for alert in untold if alert.severity is Severity.CRITICAL and not alert.cleared_at]
    return Joined(open_alerts(), leading, [alert for alert in untold if alert not in leading])


def is_written_off(concern: Concern) -> bool:
    """Only where there is no history, since elsewhere the concern is what explains a missing all-clear."""
    match concern:
        case Concern(topic=Topic.UNKNOWN_ENDPOINT, subject=Health(endpoint=endpoint)):
            return not endpoint.connection.can(Capability.HISTORY) and queries.is_written_off(endpoint)
    return False


def _tells_of(concern: Concern, alert: Alert) -> bool:
    same_kind = alert.rule in SAME_AS.get(concern.topic, ())
    same_connection = concern.situation.connection.id == alert.connection_id
    return same_kind and same_connection and _subject(concern) in (None, alert.subject)


def _subject(concern: Concern) -> str | None:
    """None where the concern is about the whole connection."""
    match concern.subject:
        case Health(endpoint=endpoint) | Cutover(endpoint=endpoint):
            return endpoint.provider_id if endpoint else ""
        case Job(id=job_id):
            return str(job_id)
        case Operation(kind=kind, target=target):
            return f"{kind} {target}"
    return REDELIVERIES if concern.topic is Topic.UNCONFIRMED else None
