"""Checks Hookwatch's own work: sync, redelivery jobs and calls to the provider."""

from datetime import datetime

from dashboard.core.text import plural
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.sync.freshness import SyncState
from dashboard.monitoring.alerts import readings
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Finding, Verdict, Verdicts
from dashboard.operations.recovery import queries as jobs
from dashboard.operations.recovery.models import Halt, JobState

BLIND = "Until then, a failing receiver goes unnoticed."
REDELIVERIES = "redeliveries"
HALTS = {
    Halt.CANARY: "Its first redelivery failed, so the receiver is not ready.",
    Halt.BRAKE: "Too many of its redeliveries failed.",
    Halt.NO_OUTCOME: "The provider has not attempted the redeliveries that it accepted.",
    Halt.PROVIDER: "The provider could not be read or used.",
    Halt.RESTORED: "The database was restored from a backup.",
}
"""In place of the job's own note, which may quote the receiver's reply."""
CALLS = {
    Kind.REGISTER: "register",
    Kind.ROTATE: "rotate the secret of",
    Kind.DEACTIVATE: "deactivate",
    Kind.REACTIVATE: "reactivate",
}


def refused(context: EvaluationContext) -> Verdicts:
    profile = context.connection.profile
    if context.connection.refusal:
        finding = Finding(
            title=f"{profile.label} refused Hookwatch’s credentials",
            detail="Sync has stopped, because more tries could lock the account.",
            advice=f"Correct the connection’s {profile.password_label.lower()}, or try again. {BLIND}",
            path=context.path("/sync"),
            since=context.now,
        )
        yield "", finding
    elif context.freshness.state is not SyncState.DOWN:
        yield "", Clear("The credentials work again.")


def sync_down(context: EvaluationContext) -> Verdicts:
    if context.freshness.state is not SyncState.DOWN and context.freshness.checked_at:
        yield "", Clear("Sync is working again.")
    elif context.freshness.state is SyncState.DOWN and not _said_to_be_refused(context):
        since = context.suspect(Rule.SYNC_DOWN, "")
        if context.alert(Rule.SYNC_DOWN, "") or context.now - since >= context.span(
            Rule.SYNC_DOWN, "seconds"
        ):
            finding = Finding(
                title="Sync is down",
                detail=context.freshness.problem or "",
                advice=f"Check the provider’s status, and Hookwatch’s network and log. {BLIND}",
                path=context.path("/sync"),
                since=since,
            )
            yield "", finding


def _said_to_be_refused(context: EvaluationContext) -> bool:
    return bool(context.connection.refusal) and context.policy[Rule.REFUSED].enabled


def incomplete(context: EvaluationContext) -> Verdicts:
    if lacking := context.freshness.missing_by_endpoint:
        for endpoint in lacking:
            context.await_full_pass(endpoint, Rule.INCOMPLETE)
        provider = context.connection.profile.label
        where = next(iter(lacking)).label if len(lacking) == 1 else plural(len(lacking), "endpoint")
        finding = Finding(
            title=f"{provider}’s list of deliveries is incomplete",
            detail=f"It lacks {plural(context.freshness.missing, 'known delivery')} of {where}."
            " It may hide failures and redeliveries too.",
            advice=f"Ask {provider} why. Until the list is whole, a redelivery could be sent twice.",
            path=context.path("/sync"),
            since=context.now,
        )
        yield "", finding
    elif context.freshness.fresh and (alert := context.alert(Rule.INCOMPLETE, "")):
        if readings.loss_accepted_since(context.connection, alert.opened_at):
            yield "", Clear("An operator accepted that the list lacks those deliveries.", recovered=False)
        else:
            yield "", Clear("The list has every known delivery again.")


def job_paused(context: EvaluationContext) -> Verdicts:
    paused: dict[str, Verdict] = {
        str(job.id): Finding(
            title=f"Job {job.id} paused itself",
            detail=f"{HALTS[job.halt]} It covers {plural(job.total, 'dead letter')}.",
            advice="Read why on the job’s page. Fix the cause, then resume it, or cancel it.",
            path=f"/jobs/{job.id}",
            since=context.now,
        )
        for job in jobs.unfinished(context.connection)
        if job.state is JobState.PAUSED and job.halt in HALTS
    }
    over = dict.fromkeys(context.subjects(Rule.JOB_PAUSED), Clear("The job was resumed or cancelled."))
    yield from (over | paused).items()


def unconfirmed(context: EvaluationContext) -> Verdicts:
    """Sync settles most calls within a pass, so each is given time."""
    doubts: dict[str, Verdict] = {}
    owed = dead_letters.owed(context.endpoints)
    if count := sum(n for (_, state), n in owed.items() if state is ChainState.UNCONFIRMED):
        since = _in_doubt_since(context, REDELIVERIES)
        doubts[REDELIVERIES] = _lost_redeliveries(context, count, since) if since else None
    for call in operations.unsettled(context.connection.id, *CALLS):
        if call.state is State.UNKNOWN:
            subject = f"{call.kind} {call.target}"
            doubts[subject] = _lost_call(context, call) if _in_doubt_since(context, subject) else None
    settled = Clear("Sync has shown the outcome, or a person has decided.")
    yield from (dict.fromkeys(context.subjects(Rule.UNCONFIRMED), settled) | doubts).items()


def _in_doubt_since(context: EvaluationContext, subject: str) -> datetime | None:
    since = context.suspect(Rule.UNCONFIRMED, subject)
    return since if context.lasted(since) >= context.span(Rule.UNCONFIRMED, "seconds") else None


def _lost_redeliveries(context: EvaluationContext, count: int, since: datetime) -> Finding:
    alert = context.alert(Rule.UNCONFIRMED, REDELIVERIES)
    return Finding(
        title=f"{plural(count, 'redelivery')} unconfirmed",
        detail="The reply was lost, and no new delivery has been seen.",
        advice="Check whether your app got the event, then decide. Hookwatch will not send again by itself.",
        path=context.path("/dead-letters", state="unconfirmed"),
        since=since,
        pending_update="More redeliveries are unconfirmed."
        if alert and count > alert.memory["count"]
        else None,
        final_title="Redeliveries unconfirmed",
        memory={"count": count},
    )


def _lost_call(context: EvaluationContext, call: Operation) -> Finding:
    endpoint = next((each for each in context.endpoints if each.provider_id == call.target), None)
    return Finding(
        title=f"A call to {CALLS[call.kind]} {endpoint.label if endpoint else 'an endpoint'} is unconfirmed",
        detail="The reply was lost, so it may or may not have been carried out.",
        advice="Decide what to do. Hookwatch will not call again by itself.",
        path=context.page_of(endpoint) if endpoint else context.path("/"),
        since=call.created_at,
    )
