"""The triggers of the rules about capture."""

from dataclasses import replace

from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.triggers import outages
from dashboard.monitoring.alerts.triggers.common import MEANT, unless_meant
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict


def stopped(case: Case) -> Verdict:
    capture = case.situation.capture
    if case.finding and case.finding.confirmable:
        return unless_meant(case.finding)
    if capture.endpoint and capture.endpoint.active:
        return Clear(messages.capture_active())
    if case.finding or capture.deactivated_outside_at:
        return MEANT
    return Clear(messages.capture_off(), recovered=False)


def failing(case: Case) -> Verdict:
    stats = case.situation.capture.deliveries
    if stats is None or stats.endpoint.provider_id != case.subject:
        return Clear(messages.capture_moved(), recovered=False)
    if stats.endpoint.counted_until is None:
        return None
    if case.finding and (streak := outages.lasting_streak(case, stats)):
        return Trouble(replace(case.finding, since=streak.since), memory=outages.memory(stats))
    return Clear(messages.capture_works()) if outages.may_be_over(case, stats) else None
