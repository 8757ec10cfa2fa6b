"""Everything that can be wrong."""

from enum import StrEnum


class FindingKind(StrEnum):
    """The most urgent first."""

    SUSPENDED = "suspended"
    REFUSED = "refused"
    SYNC_DOWN = "sync_down"
    INCOMPLETE = "incomplete"
    EMPTY_LIST = "empty_list"
    REGISTERED = "registered"
    DEACTIVATED = "deactivated"
    FAILING = "failing"
    UNPROVEN_SECRET = "unproven_secret"
    UNRESOLVED = "owed"
    UNRECONCILED = "unreconciled"
    UNCONFIRMED = "unconfirmed"
    CUTOVER = "cutover"
    ENDPOINT_MOVE = "endpoint_move"
    DOUBTED_SECRET = "doubted_secret"
    JOB_PAUSED = "job_paused"
    JOB = "job"
    UNCONFIRMED_CALL = "unconfirmed_call"
    DROPPED = "dropped"
    RETRYING = "retrying"
    STALLED = "stalled"
    SILENT = "silent"
    UNKNOWN_DELIVERY = "unknown_delivery"
    UNKNOWN_ENDPOINT = "unknown_endpoint"
    UNREADABLE = "unreadable"
    CAPTURE_STOPPED = "capture_stopped"
    CAPTURE_FAILING = "capture_failing"
    CAPTURE_BYPASSED = "capture_bypassed"
    CAPTURE_REFUSING = "capture_refusing"
    CAPTURE_IN_DOUBT = "capture_in_doubt"
    NO_ENDPOINT = "no_endpoint"
    IMPORTING = "importing"
    CHECKING = "checking"
    OLD_SECRET = "old_secret"

    @property
    def blocks_all_clear(self) -> bool:
        return self not in _APP_UNAFFECTED


_APP_UNAFFECTED = {
    FindingKind.CAPTURE_STOPPED,
    FindingKind.CAPTURE_FAILING,
    FindingKind.CAPTURE_BYPASSED,
    FindingKind.CAPTURE_REFUSING,
    FindingKind.CAPTURE_IN_DOUBT,
    FindingKind.OLD_SECRET,
}
