"""The rules: which findings each watches, how severe it is, and the thresholds that an admin can change.

To add one, give it a `Rule` and a `RuleSpec`. If it should not simply follow its finding, add to `triggers/`.
"""

from dataclasses import dataclass
from enum import StrEnum

from dashboard.core.i18n import lazy_gettext
from dashboard.monitoring.health import limits
from dashboard.monitoring.health.kinds import FindingKind


class Severity(StrEnum):
    """The most severe first."""

    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


SEVERITY_LABELS = {
    Severity.CRITICAL: lazy_gettext("Critical"),
    Severity.WARNING: lazy_gettext("Warning"),
    Severity.INFO: lazy_gettext("Info"),
}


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
    UNRESOLVED = "owed"
    SILENT = "silent"
    STUCK = "stuck"
    UNCONFIRMED = "unconfirmed"
    JOB_PAUSED = "job_paused"
    CAPTURE_STOPPED = "capture_stopped"
    CAPTURE_FAILING = "capture_failing"
    OLD_SECRET = "old_secret"

    @property
    def spec(self) -> "RuleSpec":
        return SPECS[self]


@dataclass(frozen=True)
class Threshold:
    name: str
    label: str
    default: int
    least: int
    most: int


@dataclass(frozen=True)
class RuleSpec:
    label: str
    meaning: str
    watches: list[FindingKind]
    """No subject has two of these at once."""
    severity: Severity
    thresholds: tuple[Threshold, ...] = ()
    flaps: bool = False
    """It can come and go with nobody's help, so a recovery has to last before it is believed."""
    ends_when_acknowledged: bool = False
    """It reports a change that may well have been meant, which only a person can say."""
    looks_ahead: bool = False
    """Its trigger sees every endpoint, so that it can ask for the full pass that its finding needs."""


OF_AN_OUTAGE = (
    Threshold("events", lazy_gettext("Events"), limits.FAILING_EVENTS, 1, 1000),
    Threshold("seconds", lazy_gettext("Seconds failing"), 60, 0, 7200),
)

SPECS = {
    Rule.REFUSED: RuleSpec(
        lazy_gettext("Password refused"),
        lazy_gettext("The provider refused a sign-in, so sync has stopped."),
        [FindingKind.REFUSED],
        Severity.CRITICAL,
    ),
    Rule.SYNC_DOWN: RuleSpec(
        lazy_gettext("Sync down"),
        lazy_gettext("Sync fails or is overdue, so a failing receiver would go unnoticed."),
        [FindingKind.SYNC_DOWN, FindingKind.REFUSED],
        Severity.CRITICAL,
        (Threshold("seconds", lazy_gettext("Seconds down"), 120, 0, 86_400),),
        flaps=True,
    ),
    Rule.INCOMPLETE: RuleSpec(
        lazy_gettext("List incomplete"),
        lazy_gettext(
            "The provider’s list lacks deliveries that are known to exist, so it may hide failures too."
        ),
        [FindingKind.INCOMPLETE],
        Severity.CRITICAL,
        flaps=True,
    ),
    Rule.REGISTERED: RuleSpec(
        lazy_gettext("Registered outside Hookwatch"),
        lazy_gettext("An endpoint was registered outside Hookwatch, and receives payment events."),
        [FindingKind.REGISTERED],
        Severity.CRITICAL,
        ends_when_acknowledged=True,
    ),
    Rule.DEACTIVATED: RuleSpec(
        lazy_gettext("Deactivated outside Hookwatch"),
        lazy_gettext("An endpoint was deactivated outside Hookwatch."),
        [FindingKind.DEACTIVATED],
        Severity.CRITICAL,
        ends_when_acknowledged=True,
    ),
    Rule.SUSPENDED: RuleSpec(
        lazy_gettext("Endpoint suspended"),
        lazy_gettext("The provider suspended an endpoint, and discards its events."),
        [FindingKind.SUSPENDED],
        Severity.CRITICAL,
    ),
    Rule.UNKNOWN_STATUS: RuleSpec(
        lazy_gettext("Status unknown"),
        lazy_gettext(
            "An endpoint has left the provider’s list, or has a status that Hookwatch does not know."
        ),
        [FindingKind.UNKNOWN_ENDPOINT],
        Severity.CRITICAL,
        ends_when_acknowledged=True,
    ),
    Rule.ROTATION: RuleSpec(
        lazy_gettext("Rotation unverified"),
        lazy_gettext("Deliveries fail after a rotation, and none has proved the new secret."),
        [FindingKind.UNPROVEN_SECRET],
        Severity.CRITICAL,
        (Threshold("minutes", lazy_gettext("Minutes failing"), 5, 0, 1440),),
    ),
    Rule.FAILING: RuleSpec(
        lazy_gettext("Endpoint failing"),
        lazy_gettext(
            "Every event since the last success has failed, and a retry has failed too. Or, many recent"
            " events keep failing."
        ),
        [FindingKind.FAILING, FindingKind.RETRYING],
        Severity.CRITICAL,
        OF_AN_OUTAGE,
        flaps=True,
    ),
    Rule.STALLED: RuleSpec(
        lazy_gettext("Deliveries stalled"),
        lazy_gettext("The provider leaves deliveries waiting, and does not attempt them."),
        [FindingKind.STALLED],
        Severity.CRITICAL,
        (Threshold("minutes", lazy_gettext("Minutes waiting"), 15, 5, 1440),),
        flaps=True,
    ),
    Rule.UNRESOLVED: RuleSpec(
        lazy_gettext("Unresolved dead letters"),
        lazy_gettext(
            "The provider gave up on events. You are notified again about a new cause, or about new dead"
            " letters after a quiet period."
        ),
        [FindingKind.UNRESOLVED],
        Severity.CRITICAL,
        (
            Threshold("events", lazy_gettext("Events"), 1, 1, 100_000),
            Threshold("minutes", lazy_gettext("Quiet minutes"), 60, 1, 10_080),
        ),
    ),
    Rule.SILENT: RuleSpec(
        lazy_gettext("Endpoint silent"),
        lazy_gettext("No event has arrived at a time of the week when this endpoint is usually busy."),
        [FindingKind.SILENT],
        Severity.WARNING,
        (
            Threshold("events", lazy_gettext("Usual events"), limits.SILENT_EVENTS, 1, 1_000_000),
            Threshold("minutes", lazy_gettext("Minutes silent"), limits.SILENT_MINUTES, 35, 10_080),
        ),
        looks_ahead=True,
    ),
    Rule.STUCK: RuleSpec(
        lazy_gettext("Event stuck"),
        lazy_gettext("An event keeps failing at an endpoint that is not failing as a whole."),
        [FindingKind.FAILING, FindingKind.RETRYING],
        Severity.WARNING,
        (Threshold("attempts", lazy_gettext("Failed attempts"), 3, 2, 9),),
        flaps=True,
    ),
    Rule.UNCONFIRMED: RuleSpec(
        lazy_gettext("Call unconfirmed"),
        lazy_gettext("The reply to a call was lost, and sync has not shown whether it was carried out."),
        [FindingKind.UNCONFIRMED, FindingKind.UNCONFIRMED_CALL],
        Severity.WARNING,
        (Threshold("seconds", lazy_gettext("Seconds unconfirmed"), 90, 0, 86_400),),
    ),
    Rule.JOB_PAUSED: RuleSpec(
        lazy_gettext("Job paused"),
        lazy_gettext("A redelivery job paused itself."),
        [FindingKind.JOB_PAUSED],
        Severity.WARNING,
    ),
    Rule.CAPTURE_STOPPED: RuleSpec(
        lazy_gettext("Capture stopped"),
        lazy_gettext("Capture’s endpoint stopped being active at the provider, so payloads are not kept."),
        [FindingKind.CAPTURE_STOPPED],
        Severity.WARNING,
        ends_when_acknowledged=True,
    ),
    Rule.CAPTURE_FAILING: RuleSpec(
        lazy_gettext("Capture failing"),
        lazy_gettext("The provider cannot deliver to capture’s address, so payloads are not kept."),
        [FindingKind.CAPTURE_FAILING],
        Severity.WARNING,
        OF_AN_OUTAGE,
        flaps=True,
    ),
    Rule.OLD_SECRET: RuleSpec(
        lazy_gettext("Old secret"),
        lazy_gettext("An endpoint’s signing secret is due for rotation."),
        [FindingKind.OLD_SECRET],
        Severity.INFO,
        (Threshold("days", lazy_gettext("Days"), limits.SECRET_DAYS, 1, 3650),),
    ),
}
