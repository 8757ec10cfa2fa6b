"""An alert's life: it opens, is told again when that is due, and resolves. All in the caller's transaction."""

import logging
from datetime import timedelta

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.i18n import duration
from dashboard.core.text import clip
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import schedule
from dashboard.mirror.sync.models import PassKind
from dashboard.monitoring.alerts import judging, notices, outbox, queries
from dashboard.monitoring.alerts.models import Alert, Step
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.monitoring.alerts.verdicts import Clear, Finding

NEWS_GAP = timedelta(minutes=15)
"""Errors that are each worded differently would otherwise each be a new cause, and a notice."""
TITLE_HEAD, TITLE_TAIL = 100, 59

log = logging.getLogger(__name__)


def begin(connection: Connection, rule: Rule, subject: str, severity: Severity, finding: Finding) -> Alert:
    """Opens an alert, and tells nobody yet."""
    now = clock.now()
    alert = Alert(
        connection=connection,
        rule=rule,
        subject=subject,
        severity=severity,
        since=finding.since,
        opened_at=now,
        notified_at=now,
        repeats=severity is Severity.CRITICAL,
    )
    _describe(alert, finding)
    db.session.add(alert)
    db.session.flush()
    note(alert, f"Opened. {finding.detail}")
    return alert


def relapse(connection: Connection, rule: Rule, subject: str) -> Alert | None:
    """Reopens the alert that has only just recovered, if there is one."""
    alert = queries.last_resolved(connection, rule, subject) if rule.spec.flaps else None
    if not (alert and alert.recovered and alert.resolved_at):
        return None
    if clock.now() - alert.resolved_at >= judging.RELAPSE_SPAN:
        return None
    alert.resolved_at = alert.cleared_at = alert.resolution = alert.update_notified_at = None
    alert.relapses += 1
    _rearm(alert)
    alert.pending_update = (
        f"It is back, and now stays open until it has been well for {duration(judging.RELAPSE_SPAN)}."
    )
    return alert


def persist(alert: Alert, finding: Finding) -> None:
    if alert.cleared_at:
        note(alert, "The recovery did not last.")
        new_cause = finding.cause != alert.memory.get("cause", finding.cause)
        if pending_update := judging.return_news(clock.now() - alert.cleared_at, new_cause=new_cause):
            alert.pending_update = pending_update
            _rearm(alert)
    alert.cleared_at = alert.resolution = None
    alert.pending_update = finding.pending_update or alert.pending_update
    _describe(alert, finding)


def clear(alert: Alert, verdict: Clear) -> None:
    """A rule that can flap resolves only once it has been clear for a while."""
    now, full_pass = clock.now(), timedelta(seconds=schedule.usual_interval(PassKind.FULL))
    calm_for = now - (alert.cleared_at or now)
    if (
        alert.rule.spec.flaps
        and verdict.recovered
        and calm_for < judging.calm_needed(full_pass, alert.relapses)
    ):
        if alert.cleared_at is None:
            alert.cleared_at = now
            note(alert, f"Recovering. {verdict.reason}")
        alert.resolution = verdict.reason
    else:
        resolve(alert, verdict)


def resolve(alert: Alert, verdict: Clear) -> None:
    """The notice goes out even during a mute, so that no channel is left with an incident that is over."""
    alert.resolved_at, alert.resolution, alert.recovered = clock.now(), verdict.reason, verdict.recovered
    alert.pending_update = alert.muted_until = None
    alert.title = alert.memory.get("final_title") or alert.title
    note(alert, f"{alert.state.capitalize()}. {verdict.reason}")
    outbox.post_ending(alert)


def announce(alert: Alert, lead: str = "") -> None:
    alert.notified_at = clock.now()
    if lead:
        note(alert, lead)
    outbox.post_trouble(alert, lead)


def follow_up(alert: Alert) -> None:
    """Tell people again, if there is a reason to."""
    now = clock.now()
    if alert.muted or alert.cleared_at:
        return
    mute_ended, alert.muted_until = alert.muted_until is not None, None
    if alert.pending_update and (
        alert.update_notified_at is None or now - alert.update_notified_at >= NEWS_GAP
    ):
        announce(alert, alert.pending_update)
        alert.pending_update, alert.update_notified_at, alert.acknowledged_by = None, now, None
    elif alert.acknowledged_by:
        return
    elif mute_ended:
        announce(alert, "The mute has ended, and it is still open.")
    elif alert.repeats and now >= judging.reminder_time(alert.notified_at, alert.deadline):
        alert.repeats = False
        announce(alert, "Reminder: nobody has acknowledged this.")


def bring_back_to_now(alert: Alert) -> None:
    """What a fast clock dated in the future would put off each reminder, recovery and end of a mute."""
    now = clock.now()
    if alert.muted_at and alert.muted_until and clock.is_ahead(alert.muted_at):
        alert.muted_until -= alert.muted_at - now
    for name in ("opened_at", "notified_at", "update_notified_at", "muted_at", "cleared_at", "resolved_at"):
        if clock.is_ahead(getattr(alert, name)):
            setattr(alert, name, now)


def note(alert: Alert, text: str) -> None:
    db.session.add(Step(alert=alert, at=clock.now(), text=clip(text, 1000)))
    where = {"alert": alert.id, "rule": alert.rule, "connection": alert.connection.name}
    log.info("Alert %s, %s: %s", alert.id, alert.title, notices.without_secrets(text), extra=where)


def _rearm(alert: Alert) -> None:
    """The reminder counts from the notice that is about to go out."""
    alert.repeats, alert.notified_at = alert.severity is Severity.CRITICAL, clock.now()


def _shortened(title: str) -> str:
    """In the middle, where an endpoint's label is, since the verb may be at either end."""
    fits = len(title) <= TITLE_HEAD + 1 + TITLE_TAIL
    return title if fits else f"{title[:TITLE_HEAD]}…{title[-TITLE_TAIL:]}"


def _describe(alert: Alert, finding: Finding) -> None:
    alert.title, alert.detail = _shortened(finding.title), clip(finding.detail, 600)
    alert.advice, alert.path = finding.advice, finding.path
    alert.memory = finding.memory | {"cause": finding.cause, "final_title": _shortened(finding.final_title)}
    alert.outlook, alert.deadline = finding.outlook, finding.deadline
