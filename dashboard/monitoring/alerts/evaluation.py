"""Checks every rule on every connection, and brings the alerts and the outbox up to date."""

import logging
from dataclasses import replace

from dashboard.core.database import db
from dashboard.core.leases import Lease, LeaseLost, try_lease
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import schedule
from dashboard.monitoring.alerts import channels, checks, outbox, policy, queries, transitions
from dashboard.monitoring.alerts.checks.subjects import Check
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.models import Alert, Watch
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Finding, Verdict

ARCHIVED = Clear("The connection was archived.", recovered=False)
TURNED_OFF = Clear("An admin turned the rule off.", recovered=False)
RULE_CHANGED = Clear(
    "An admin changed the rule’s thresholds. Nothing shows that it was put right.", recovered=False
)

log = logging.getLogger(__name__)


def evaluate() -> None:
    with try_lease("alerts") as lease:
        if lease:
            channels.adopt_settings()
            for connection in connections.everything():
                _evaluate_apart(connection, lease)


def _evaluate_apart(connection: Connection, lease: Lease) -> None:
    """A fault on one connection leaves the others watched. Pages show which one is not being checked."""
    try:
        if connection.archived:
            for alert in queries.open_alerts([connection]):
                transitions.resolve(alert, ARCHIVED)
        else:
            _evaluate(connection, lease)
        db.session.commit()
    except LeaseLost:
        raise
    except Exception:
        db.session.rollback()
        log.exception("The alert rules of %s could not be checked", connection.name)


def _evaluate(connection: Connection, lease: Lease) -> None:
    """All the reading comes first, so that sync never waits for a check."""
    watch = db.session.get(Watch, connection.id) or Watch(
        connection_id=connection.id, imported=False, last_entry_id=0, suspicions={}
    )
    context = EvaluationContext(connection, watch, policy.current())
    _look(context)
    last_entry_id = max((each.id for each in context.outside_changes if context.ready), default=None)
    lease.fence()
    for endpoint, since in context.waits.items():
        schedule.hurry(endpoint, since)
    for each in [*context.alerts.values(), *queries.resolved_in_the_future(connection)]:
        transitions.bring_back_to_now(each)
    opened = [alert for key, verdict in context.verdicts.items() if (alert := _apply(context, *key, verdict))]
    _tell(context, opened)
    for alert in queries.open_alerts([connection]):
        transitions.follow_up(alert)
    watch.checked_at, watch.suspicions, watch.imported = context.now, context.suspicions, context.ready
    watch.last_entry_id = last_entry_id or watch.last_entry_id
    if context.freshness.fresh:
        watch.complete_at = context.freshness.complete_at
    db.session.add(watch)


def _look(context: EvaluationContext) -> None:
    for rule, check in (checks.OF_SYNC | (checks.OF_MIRROR if context.ready else {})).items():
        if context.policy[rule].enabled:
            context.verdicts |= {
                (rule, subject): _allow_for_changed_thresholds(context, rule, check, subject, verdict)
                for subject, verdict in check(context)
            }
        else:
            context.verdicts |= {(rule, subject): TURNED_OFF for subject in context.subjects(rule)}


def _allow_for_changed_thresholds(
    context: EvaluationContext, rule: Rule, check: Check, subject: str, verdict: Verdict
) -> Verdict:
    """An alert has recovered only if it is well by the thresholds that last found it."""
    thresholds, alert = context.policy[rule].thresholds, context.alert(rule, subject)
    if isinstance(verdict, Finding):
        return replace(verdict, memory=verdict.memory | {"thresholds": thresholds})
    if not (alert and verdict and verdict.recovered):
        return verdict
    if (earlier := thresholds | alert.memory.get("thresholds", {})) == thresholds:
        return verdict
    as_before = dict(check(context.with_thresholds(rule, earlier))).get(subject)
    return as_before if isinstance(as_before, Clear) else RULE_CHANGED


def _apply(context: EvaluationContext, rule: Rule, subject: str, verdict: Verdict) -> Alert | None:
    """Returns the alert, if it is a new one."""
    alert = context.alert(rule, subject)
    if isinstance(verdict, Finding):
        alert = alert or transitions.relapse(context.connection, rule, subject)
        if alert is None:
            return transitions.begin(
                context.connection, rule, subject, context.policy[rule].severity, verdict
            )
        transitions.persist(alert, verdict)
    elif alert and verdict:
        transitions.clear(alert, verdict)
    return None


def _tell(context: EvaluationContext, opened: list[Alert]) -> None:
    if context.ready and not context.watch.imported:
        # Reminders of an old history would undo its summary, unless time is running out.
        for alert in opened:
            alert.repeats = alert.repeats and alert.deadline is not None
        for channel in queries.channels():
            outbox.post_summary(channel, opened, "The first import found")
    else:
        for alert in opened:
            transitions.announce(alert)
