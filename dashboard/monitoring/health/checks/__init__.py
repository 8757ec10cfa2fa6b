"""One check for each kind of finding. A check reads, writes nothing, and remembers nothing."""

from collections.abc import Callable

from dashboard.monitoring.health.checks import capture, deliveries, endpoints, secrets, sync, traffic, work
from dashboard.monitoring.health.findings import Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.readings import Readings

CHECKS: dict[FindingKind, Callable[[Readings], Findings]] = {
    FindingKind.REFUSED: sync.refused,
    FindingKind.SYNC_DOWN: sync.down,
    FindingKind.INCOMPLETE: sync.incomplete,
    FindingKind.EMPTY_LIST: sync.empty_list,
    FindingKind.UNREADABLE: sync.unreadable,
    FindingKind.IMPORTING: sync.importing,
    FindingKind.CHECKING: sync.checking,
    FindingKind.SUSPENDED: endpoints.suspended,
    FindingKind.UNRECONCILED: endpoints.unreconciled,
    FindingKind.REGISTERED: endpoints.registered,
    FindingKind.DEACTIVATED: endpoints.deactivated,
    FindingKind.UNKNOWN_ENDPOINT: endpoints.unknown,
    FindingKind.ENDPOINT_MOVE: endpoints.unfinished_move,
    FindingKind.NO_ENDPOINT: endpoints.none_active,
    FindingKind.FAILING: deliveries.failing,
    FindingKind.RETRYING: deliveries.retrying,
    FindingKind.STALLED: deliveries.stalled,
    FindingKind.UNRESOLVED: deliveries.unresolved,
    FindingKind.DROPPED: deliveries.dropped,
    FindingKind.UNKNOWN_DELIVERY: deliveries.unknown,
    FindingKind.SILENT: traffic.silent,
    FindingKind.CUTOVER: secrets.unfinished_cutover,
    FindingKind.UNPROVEN_SECRET: secrets.unproven,
    FindingKind.DOUBTED_SECRET: secrets.doubted,
    FindingKind.OLD_SECRET: secrets.old,
    FindingKind.JOB: work.unfinished_job,
    FindingKind.JOB_PAUSED: work.paused_job,
    FindingKind.UNCONFIRMED: work.unconfirmed_redeliveries,
    FindingKind.UNCONFIRMED_CALL: work.unconfirmed_call,
    FindingKind.CAPTURE_STOPPED: capture.stopped,
    FindingKind.CAPTURE_FAILING: capture.failing,
    FindingKind.CAPTURE_BYPASSED: capture.bypassed,
    FindingKind.CAPTURE_REFUSING: capture.refusing,
    FindingKind.CAPTURE_IN_DOUBT: capture.in_doubt,
}
