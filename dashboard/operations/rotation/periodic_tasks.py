"""The worker's part in a cutover: ending those that cannot go on, and looking for evidence."""

from datetime import datetime

from dashboard.audit.models import HOOKWATCH
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.sync import schedule
from dashboard.operations.rotation import closing, evidence, queries
from dashboard.operations.rotation.models import Cutover
from dashboard.providers.profile import Capability
from dashboard.providers.values import EndpointStatus


def settle() -> None:
    for connection in connections.live():
        for cutover in queries.unfinished(connection):
            if cutover.endpoint and cutover.endpoint.status is EndpointStatus.INACTIVE:
                closing.close_if_deactivated(cutover.endpoint, HOOKWATCH)
            elif cutover.answered and evidence.proof(cutover) is None:
                _look_for_success(cutover, cutover.stored_at or cutover.rotated_at)
        for cutover in queries.left_in_doubt(connection):
            _look_for_success(cutover, cutover.closed_at)


def _look_for_success(cutover: Cutover, waiting_since: datetime | None) -> None:
    """Ask for an early full pass: no other pass sees a delivery that succeeds at once."""
    if cutover.endpoint and waiting_since and cutover.connection.can(Capability.HISTORY):
        with transaction():
            schedule.hurry(cutover.endpoint, since=waiting_since)
