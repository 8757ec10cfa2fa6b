"""What a person can do with a finding."""

from dashboard.audit import actions as audit
from dashboard.core.database import lock
from dashboard.core.errors import Stale
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health import confirmations
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.situation import Situation


@transaction()
def confirm_change(
    connection: Connection, kind: FindingKind, key: str, actor: str, seen: Seen = UNSEEN
) -> None:
    """Say that a change made outside Hookwatch was meant."""
    lock(Connection, connection.id)
    situation = Situation(connection)
    finding = _confirmable(situation, kind, key)
    if finding is None:
        raise Stale(_("That change has already been confirmed or undone, so nothing was done."))
    seen.require(_("This change"), since=finding.since)
    endpoint = _record(situation, finding)
    audit.record(
        actor,
        "endpoint.confirm_change",
        endpoint.provider_id,
        detail=finding.title,
        connection_id=connection.id,
    )


def confirm_if_found(connection: Connection, kind: FindingKind, key: str) -> None:
    """The same, inside the transaction of a caller that audits it."""
    situation = Situation(connection)
    if finding := _confirmable(situation, kind, key):
        _record(situation, finding)


def _confirmable(situation: Situation, kind: FindingKind, key: str) -> Finding | None:
    return next((each for each in situation.found(kind) if each.key == key and each.confirmable), None)


def _record(situation: Situation, finding: Finding) -> Endpoint:
    endpoint = finding.subject if isinstance(finding.subject, Endpoint) else situation.capture.last_endpoint
    assert endpoint is not None
    confirmations.record(finding.kind, endpoint, finding.since)
    return endpoint
