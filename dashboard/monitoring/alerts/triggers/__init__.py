"""When a finding becomes an alert, and what evidence ends it. A trigger never decides that something is wrong.

A rule with no trigger here opens with its finding, and resolves when that is gone.
"""

from collections.abc import Callable

from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.triggers import capture, deliveries, endpoints, sync, traffic, work
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict

TRIGGERS: dict[Rule, Callable[[Case], Verdict]] = {
    Rule.REFUSED: sync.refused,
    Rule.SYNC_DOWN: sync.down,
    Rule.INCOMPLETE: sync.incomplete,
    Rule.REGISTERED: endpoints.registered,
    Rule.DEACTIVATED: endpoints.deactivated,
    Rule.SUSPENDED: endpoints.suspended,
    Rule.UNKNOWN_STATUS: endpoints.unknown_status,
    Rule.ROTATION: endpoints.rotation,
    Rule.OLD_SECRET: endpoints.old_secret,
    Rule.FAILING: deliveries.failing,
    Rule.STUCK: deliveries.stuck,
    Rule.STALLED: deliveries.stalled,
    Rule.UNRESOLVED: deliveries.unresolved,
    Rule.SILENT: traffic.silent,
    Rule.UNCONFIRMED: work.unconfirmed,
    Rule.JOB_PAUSED: work.job_paused,
    Rule.CAPTURE_STOPPED: capture.stopped,
    Rule.CAPTURE_FAILING: capture.failing,
}


def judge(case: Case) -> Verdict:
    if trigger := TRIGGERS.get(case.rule):
        return trigger(case)
    return Trouble(case.finding) if case.finding else Clear(messages.over())
