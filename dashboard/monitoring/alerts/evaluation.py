"""Puts every connection's findings to every rule, and brings the alerts and the outbox up to date."""

import logging
from copy import copy
from dataclasses import replace

from dashboard.core.database import db
from dashboard.core.leases import Lease, LeaseLost, try_lease
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import schedule
from dashboard.monitoring.alerts import (
    channels,
    messages,
    outage_links,
    outbox,
    policy,
    queries,
    transitions,
    triggers,
)
from dashboard.monitoring.alerts.context import Case, EvaluationContext
from dashboard.monitoring.alerts.models import Alert, Watch
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.incidents import detection
from dashboard.monitoring.incidents import queries as incidents

BEFORE_THE_FIRST_IMPORT = (Rule.REFUSED, Rule.SYNC_DOWN)
"""The other rules wait for it, since half a history would mislead."""

log = logging.getLogger(__name__)


def evaluate() -> None:
    with try_lease("alerts") as lease:
        if lease:
            channels.adopt_settings()
            detection.detect_new()
            for connection in connections.everything():
                _evaluate_apart(connection, lease)


def _evaluate_apart(connection: Connection, lease: Lease) -> None:
    """A fault on one connection leaves the others watched. Pages show which one is not being checked."""
    try:
        with transaction():
            if connection.archived:
                for alert in queries.open_alerts([connection]):
                    transitions.resolve(alert, Clear(messages.archived(), recovered=False))
            else:
                _evaluate(connection, lease)
    except LeaseLost:
        raise
    except Exception:
        log.exception("The alert rules of %s could not be checked", connection.name)


def _evaluate(connection: Connection, lease: Lease) -> None:
    """All the reading comes first, so that sync never waits for an evaluation."""
    watch = db.session.get(Watch, connection.id) or Watch(
        connection_id=connection.id, imported=False, suspicions={}
    )
    context = EvaluationContext(connection, watch, policy.current(connection))
    for rule in Rule if context.ready else BEFORE_THE_FIRST_IMPORT:
        context.verdicts |= {(rule, case.subject): _judge(case) for case in context.cases(rule)}
    latest = incidents.latest(context.situation.endpoints)
    lease.fence()
    context.verdicts = {
        key: outage_links.tied(key[0], each, latest) for key, each in context.verdicts.items()
    }
    for endpoint, since in context.waits.items():
        schedule.hurry(endpoint, since)
    for each in [*context.alerts.values(), *queries.resolved_in_the_future(connection)]:
        transitions.bring_back_to_now(each)
    opened = [alert for key, verdict in context.verdicts.items() if (alert := _apply(context, *key, verdict))]
    _tell(context, opened)
    for alert in queries.open_alerts([connection]):
        transitions.follow_up(alert)
    watch.checked_at, watch.suspicions, watch.imported = context.now, context.suspicions, context.ready
    db.session.add(watch)


def _judge(case: Case) -> Verdict:
    """An alert has recovered only if it is well by the thresholds that last found it."""
    if not case.context.policy[case.rule].enabled:
        return Clear(messages.turned_off(), recovered=False)
    verdict = triggers.judge(case)
    if isinstance(verdict, Trouble):
        return replace(verdict, memory=verdict.memory | {"thresholds": case.thresholds})
    if not (case.alert and verdict and verdict.recovered):
        return verdict
    if (earlier := case.thresholds | case.alert.memory.get("thresholds", {})) == case.thresholds:
        return verdict
    scratch = copy(case.context)  # What the trigger notes this time is forgotten.
    scratch.suspicions, scratch.waits = dict(scratch.suspicions), {}
    as_before = triggers.judge(replace(case, context=scratch, thresholds=earlier))
    return (
        as_before if isinstance(as_before, Clear) else Clear(messages.thresholds_changed(), recovered=False)
    )


def _apply(context: EvaluationContext, rule: Rule, subject: str, verdict: Verdict) -> Alert | None:
    """Returns the alert, if it is a new one."""
    alert, connection = context.alerts.get((rule, subject)), context.situation.connection
    if isinstance(verdict, Trouble):
        alert = alert or transitions.relapse(connection, rule, subject, verdict)
        if alert is None:
            return transitions.begin(connection, rule, subject, context.policy[rule].severity, verdict)
        transitions.persist(alert, verdict)
    elif alert and verdict:
        transitions.clear(alert, verdict)
    return None


def _tell(context: EvaluationContext, opened: list[Alert]) -> None:
    if context.ready and not context.watch.imported:
        # Reminders of an old history would undo its summary, unless time is running out.
        for alert in opened:
            alert.repeats = alert.repeats and alert.deadline is not None
        outbox.post_first_import(opened)
    else:
        for alert in opened:
            transitions.announce(alert)
