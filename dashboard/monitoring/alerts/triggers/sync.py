"""The triggers of the rules about sync."""

from dataclasses import replace

from dashboard.mirror.sync.freshness import SyncState
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health import measures
from dashboard.monitoring.health.kinds import FindingKind


def refused(case: Case) -> Verdict:
    """Tell of a refused sign-in. Its own words may name the account, so they stay out of notices."""
    if case.finding:
        return Trouble(replace(case.finding, detail=messages.sync_stopped()))
    return None if case.situation.freshness.state is SyncState.DOWN else Clear(messages.credentials_work())


def down(case: Case) -> Verdict:
    """Tell once sync has been down for a while. A refused sign-in is left to its own rule, unless that is off."""
    if case.finding is None:
        return Clear(messages.sync_works()) if case.situation.freshness.checked_at else None
    if case.finding.kind is FindingKind.REFUSED and case.context.policy[Rule.REFUSED].enabled:
        return None
    since = case.suspected_at()
    if case.alert or case.context.now - since >= case.span("seconds"):
        return Trouble(replace(case.finding, since=since))
    return None


def incomplete(case: Case) -> Verdict:
    """Tell of a list that lacks rows. If someone accepts their loss, the alert closes with no recovery."""
    accepted = measures.accepted_losses(case.situation)
    accepted_before = min(accepted, case.alert.memory.get("accepted", 0)) if case.alert else accepted
    if case.finding:
        for endpoint in case.situation.freshness.missing_by_endpoint:
            case.await_full_pass(endpoint)
        return Trouble(case.finding, memory={"accepted": accepted_before})
    if not case.situation.freshness.fresh:
        return None
    if accepted > accepted_before:
        return Clear(messages.loss_accepted(), recovered=False)
    return Clear(messages.list_complete())
