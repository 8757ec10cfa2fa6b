"""The rules: what each watches for, how severe it is, and the thresholds that an admin can change."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    """The most severe first."""

    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Rule(StrEnum):
    """The most urgent first."""

    REFUSED = "refused"
    SYNC_DOWN = "sync_down"
    INCOMPLETE = "incomplete"
    REGISTERED = "registered"
    DEACTIVATED = "deactivated"
    SUSPENDED = "suspended"
    UNKNOWN_STATUS = "unknown_status"
    ROTATION = "rotation"
    FAILING = "failing"
    STALLED = "stalled"
    OWED = "owed"
    SILENT = "silent"
    STUCK = "stuck"
    UNCONFIRMED = "unconfirmed"
    JOB_PAUSED = "job_paused"
    CAPTURE_STOPPED = "capture_stopped"
    CAPTURE_FAILING = "capture_failing"
    OLD_SECRET = "old_secret"

    @property
    def spec(self) -> "Spec":
        return SPECS[self]


@dataclass(frozen=True)
class Threshold:
    name: str
    label: str
    default: int
    least: int
    most: int


@dataclass(frozen=True)
class Spec:
    label: str
    meaning: str
    severity: Severity
    thresholds: tuple[Threshold, ...] = ()
    flaps: bool = False
    """It can come and go with nobody's help, so a recovery has to last before it is believed."""
    ends_when_acknowledged: bool = False
    """It reports a change that may well have been meant, which only a person can say."""


OF_AN_OUTAGE = (
    Threshold("events", "Events", 2, 1, 1000),
    Threshold("seconds", "Seconds failing", 60, 0, 7200),
)

SPECS = {
    Rule.REFUSED: Spec(
        "Password refused", "The provider refused a sign-in, so sync has stopped.", Severity.CRITICAL
    ),
    Rule.SYNC_DOWN: Spec(
        "Sync down",
        "Passes fail or are overdue, so a failing receiver would go unnoticed.",
        Severity.CRITICAL,
        (Threshold("seconds", "Seconds down", 120, 0, 86_400),),
        flaps=True,
    ),
    Rule.INCOMPLETE: Spec(
        "List incomplete",
        "The provider’s list lacks deliveries that are known to exist, so it may hide failures too.",
        Severity.CRITICAL,
        flaps=True,
    ),
    Rule.REGISTERED: Spec(
        "Registered outside",
        "An endpoint was registered outside Hookwatch, and receives payment events.",
        Severity.CRITICAL,
        ends_when_acknowledged=True,
    ),
    Rule.DEACTIVATED: Spec(
        "Deactivated outside",
        "An endpoint was deactivated outside Hookwatch.",
        Severity.CRITICAL,
        ends_when_acknowledged=True,
    ),
    Rule.SUSPENDED: Spec(
        "Endpoint suspended", "The provider suspended an endpoint, and drops its events.", Severity.CRITICAL
    ),
    Rule.UNKNOWN_STATUS: Spec(
        "Status unknown",
        "An endpoint has left the provider’s list, or has a status that Hookwatch does not know.",
        Severity.CRITICAL,
        ends_when_acknowledged=True,
    ),
    Rule.ROTATION: Spec(
        "Rotation unverified",
        "Deliveries fail after a rotation, and none has proved the new secret.",
        Severity.CRITICAL,
        (Threshold("minutes", "Minutes failing", 5, 0, 1440),),
    ),
    Rule.FAILING: Spec(
        "Endpoint failing",
        "Every event since the last success has failed, and so has a retry; or many recent events keep failing.",
        Severity.CRITICAL,
        OF_AN_OUTAGE,
        flaps=True,
    ),
    Rule.STALLED: Spec(
        "Deliveries stalled",
        "The provider leaves deliveries waiting, and does not attempt them.",
        Severity.CRITICAL,
        (Threshold("minutes", "Minutes waiting", 15, 5, 1440),),
        flaps=True,
    ),
    Rule.OWED: Spec(
        "Dead letters owed",
        "The provider gave up on events. A new cause, or new ones after a quiet spell, notify again.",
        Severity.CRITICAL,
        (Threshold("events", "Events", 1, 1, 100_000), Threshold("minutes", "Quiet minutes", 60, 1, 10_080)),
    ),
    Rule.SILENT: Spec(
        "Endpoint silent",
        "No event has come in a stretch of the week that is usually busy at this endpoint.",
        Severity.WARNING,
        (
            Threshold("events", "Usual events", 20, 1, 1_000_000),
            Threshold("minutes", "Minutes silent", 45, 35, 10_080),
        ),
    ),
    Rule.STUCK: Spec(
        "Event stuck",
        "An event keeps failing at an endpoint that is not failing as a whole.",
        Severity.WARNING,
        (Threshold("attempts", "Failed attempts", 3, 2, 9),),
        flaps=True,
    ),
    Rule.UNCONFIRMED: Spec(
        "Call unconfirmed",
        "The reply to a call was lost, and sync has not shown whether it was carried out.",
        Severity.WARNING,
        (Threshold("seconds", "Seconds in doubt", 90, 0, 86_400),),
    ),
    Rule.JOB_PAUSED: Spec("Job paused", "A redelivery job paused itself.", Severity.WARNING),
    Rule.CAPTURE_STOPPED: Spec(
        "Capture stopped",
        "Capture’s endpoint stopped being active at the provider, so payloads are not kept.",
        Severity.WARNING,
        ends_when_acknowledged=True,
    ),
    Rule.CAPTURE_FAILING: Spec(
        "Capture failing",
        "The provider cannot deliver to capture’s address, so payloads are not kept.",
        Severity.WARNING,
        OF_AN_OUTAGE,
        flaps=True,
    ),
    Rule.OLD_SECRET: Spec(
        "Old secret",
        "An endpoint’s signing secret is due for rotation.",
        Severity.INFO,
        (Threshold("days", "Days", 90, 1, 3650),),
    ),
}
