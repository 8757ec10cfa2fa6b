"""The check behind each rule. It reads a scene, and gives a verdict on each subject."""

from dashboard.monitoring.alerts.checks import capture, deliveries, endpoints, traffic, work
from dashboard.monitoring.alerts.checks.subjects import Check
from dashboard.monitoring.alerts.rules import Rule

Checks = dict[Rule, Check]

OF_SYNC: Checks = {Rule.REFUSED: work.refused, Rule.SYNC_DOWN: work.sync_down}
OF_MIRROR: Checks = {
    Rule.INCOMPLETE: work.incomplete,
    Rule.REGISTERED: endpoints.registered,
    Rule.DEACTIVATED: endpoints.deactivated,
    Rule.SUSPENDED: endpoints.suspended,
    Rule.UNKNOWN_STATUS: endpoints.unknown_status,
    Rule.ROTATION: endpoints.rotation,
    Rule.FAILING: deliveries.failing,
    Rule.STUCK: deliveries.stuck,  # After `failing`, whose verdicts and suspicions it reads.
    Rule.STALLED: deliveries.stalled,
    Rule.OWED: deliveries.owed,
    Rule.SILENT: traffic.silent,
    Rule.UNCONFIRMED: work.unconfirmed,
    Rule.JOB_PAUSED: work.job_paused,
    Rule.CAPTURE_STOPPED: capture.stopped,
    Rule.CAPTURE_FAILING: capture.failing,
    Rule.OLD_SECRET: endpoints.old_secret,
}
