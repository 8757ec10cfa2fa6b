"""An alert opens, is told again when that is due, and ends. All in the caller's transaction."""

import logging
from datetime import datetime, timedelta

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.i18n import ENGLISH, speaking
from dashboard.core.messages import Message, decode, encode
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import schedule
from dashboard.mirror.sync.models import PassKind
from dashboard.monitoring.alerts import messages, notices, outbox, queries
from dashboard.monitoring.alerts.models import Alert, HistoryLine
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.monitoring.alerts.verdicts import Clear, Trouble
from dashboard.monitoring.health.actions import confirm_if_found
from dashboard.monitoring.health.targets import Place

UPDATE_GAP = timedelta(minutes=15)
"""Errors that are each worded differently would otherwise each be a new cause, and a notice."""
CALM = timedelta(minutes=3)
CALM_PASSES = 3
RELAPSE_SPAN = timedelta(hours=1)
LONG_CALM = timedelta(minutes=30)
"""Whoever acknowledged an alert has stopped watching once it has been well for this long."""
REMINDER_AFTER = timedelta(minutes=30)
SOONEST_REMINDER = timedelta(minutes=1)

log = logging.getLogger(__name__)


def begin(connection: Connection, rule: Rule, subject: str, severity: Severity, trouble: Trouble) -> Alert:
    """Opens an alert, and tells nobody yet."""
    now = clock.now()
    alert = Alert(
        connection=connection,
        rule=rule,
        subject=subject,
        severity=severity,
        since=trouble.finding.since or now,
        opened_at=now,
        notified_at=now,
        repeats=severity is Severity.CRITICAL,
    )
    _describe(alert, trouble)
    db.session.add(alert)
    db.session.flush()
    note(alert, messages.opened(alert.detail))
    return alert


def relapse(connection: Connection, rule: Rule, subject: str, trouble: Trouble) -> Alert | None:
    """Reopens the alert that has only just recovered, if there is one."""
    alert = queries.last_resolved(connection, rule, subject) if rule.spec.flaps else None
    if not (alert and alert.recovered and alert.resolved_at):
        return None
    if clock.now() - alert.resolved_at >= RELAPSE_SPAN:
        return None
    alert.resolved_at = alert.cleared_at = alert.resolution = alert.update_notified_at = None
    alert.relapses += 1
    alert.since = trouble.finding.since or clock.now()
    _tell_again(alert, messages.relapsed(RELAPSE_SPAN))
    return alert


def persist(alert: Alert, trouble: Trouble) -> None:
    """The trouble goes on. If it had seemed over, that is news only when it is more than flapping."""
    if alert.cleared_at:
        note(alert, messages.recovery_did_not_last())
        if _is_of_another_incident(alert, trouble):
            alert.since = trouble.finding.since or alert.since
        if alert.memory.get("cause", trouble.finding.cause) != trouble.finding.cause:
            _tell_again(alert, messages.back_with_new_cause())
        elif clock.now() - alert.cleared_at >= LONG_CALM:
            _tell_again(alert, messages.back_after_calm())
    alert.cleared_at = alert.resolution = None
    alert.pending_update = trouble.update or alert.pending_update
    _describe(alert, trouble)


def clear(alert: Alert, verdict: Clear) -> None:
    """Ends the alert. One whose rule can flap resolves only once it has been clear for a while."""
    now = clock.now()
    if alert.rule.spec.flaps and verdict.recovered and now - (alert.cleared_at or now) < _calm_needed(alert):
        if alert.cleared_at is None:
            alert.cleared_at = now
            note(alert, messages.recovering(verdict.reason))
        alert.resolution = verdict.reason
    else:
        resolve(alert, verdict)


def resolve(alert: Alert, verdict: Clear) -> None:
    """Ends the alert now. The notice goes out even during a mute, so that no channel keeps an open thread."""
    alert.resolved_at, alert.resolution, alert.recovered = clock.now(), verdict.reason, verdict.recovered
    alert.pending_update = alert.muted_until = None
    if final_title := alert.memory.get("final_title"):
        alert.title = decode(final_title)
    note(alert, messages.ended(verdict.reason, verdict.recovered))
    outbox.post_ending(alert)


def close_as_meant(alert: Alert) -> None:
    """Ends the alert of a change that someone has vouched for, and its finding with it."""
    for kind in alert.rule.spec.watches:
        confirm_if_found(alert.connection, kind, alert.subject)
    resolve(alert, Clear(messages.meant(), recovered=False))


def announce(alert: Alert, lead: Message | None = None) -> None:
    alert.notified_at = clock.now()
    if lead:
        note(alert, lead)
    outbox.post_trouble(alert, lead)


def follow_up(alert: Alert) -> None:
    """Tells people again, if there is a reason to."""
    now = clock.now()
    if alert.muted or alert.cleared_at:
        return
    mute_ended, alert.muted_until = alert.muted_until is not None, None
    told_lately = alert.update_notified_at is not None and now - alert.update_notified_at < UPDATE_GAP
    if alert.pending_update and not told_lately:
        announce(alert, alert.pending_update)
        alert.pending_update, alert.update_notified_at, alert.acknowledged_by = None, now, None
    elif alert.acknowledged_by:
        return
    elif mute_ended:
        announce(alert, messages.mute_ended())
    elif alert.repeats and now >= _reminder_time(alert):
        alert.repeats = False
        announce(alert, messages.reminder())


def bring_back_to_now(alert: Alert) -> None:
    """Corrects what a fast clock dated in the future, which would put off each reminder, recovery and unmute."""
    now = clock.now()
    if alert.muted_at and alert.muted_until and clock.is_ahead(alert.muted_at):
        alert.muted_until -= alert.muted_at - now
    for name in ("opened_at", "notified_at", "update_notified_at", "muted_at", "cleared_at", "resolved_at"):
        if clock.is_ahead(getattr(alert, name)):
            setattr(alert, name, now)


@speaking(ENGLISH)
def note(alert: Alert, text: Message) -> None:
    """Adds a line to the alert's history, and to the log."""
    db.session.add(HistoryLine(alert=alert, at=clock.now(), text=text))
    where = {"alert": alert.id, "rule": alert.rule, "connection": alert.connection.name}
    log.info("Alert %s, %s: %s", alert.id, alert.title, notices.without_secrets(str(text)), extra=where)


def _calm_needed(alert: Alert) -> timedelta:
    """How long a recovery must last. One that has already proved false must last much longer."""
    full_pass = timedelta(seconds=schedule.usual_interval(PassKind.FULL))
    return RELAPSE_SPAN if alert.relapses else min(CALM, CALM_PASSES * full_pass)


def _reminder_time(alert: Alert) -> datetime:
    wait = min(REMINDER_AFTER, (alert.deadline - alert.notified_at) / 2) if alert.deadline else REMINDER_AFTER
    return alert.notified_at + max(wait, SOONEST_REMINDER)


def _tell_again(alert: Alert, why: Message) -> None:
    """The reminder counts from the notice that is about to go out."""
    alert.pending_update = why
    alert.repeats, alert.notified_at = alert.severity is Severity.CRITICAL, clock.now()


def _is_of_another_incident(alert: Alert, trouble: Trouble) -> bool:
    target = trouble.finding.target
    return target.place is Place.INCIDENT and target != alert.target


def _describe(alert: Alert, trouble: Trouble) -> None:
    finding, final_title = trouble.finding, encode(trouble.final_title) if trouble.final_title else ""
    alert.title, alert.detail, alert.advice = finding.title, finding.detail, finding.advice
    alert.outlook, alert.target = finding.outlook, finding.listing or finding.target
    alert.deadline = finding.countdown.first_dead_letter.earliest if finding.countdown else None
    alert.memory = trouble.memory | {"cause": finding.cause, "final_title": final_title}
