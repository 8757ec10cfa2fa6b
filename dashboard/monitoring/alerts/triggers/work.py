"""The triggers of the rules about jobs, and about calls to the provider."""

from dataclasses import replace

from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health.kinds import FindingKind


def job_paused(case: Case) -> Verdict:
    return Trouble(case.finding) if case.finding else Clear(messages.job_moved_on())


def unconfirmed(case: Case) -> Verdict:
    """Sync settles most calls within a pass, so each is given time."""
    if (finding := case.finding) is None:
        return Clear(messages.call_settled())
    if case.lasted() < case.span("seconds"):
        return None
    if finding.kind is FindingKind.UNCONFIRMED_CALL:
        return Trouble(finding)
    more = case.alert is not None and finding.size > case.alert.memory["count"]
    return Trouble(
        replace(finding, since=case.suspected_at()),
        update=messages.more_unconfirmed() if more else None,
        final_title=messages.unconfirmed_over(),
        memory={"count": finding.size},
    )
