"""Writes each notice for the channels that must get it, in the transaction that changes its alert."""

import secrets
from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa
from flask import current_app

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, upsert
from dashboard.core.messages import Message
from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import notice_messages as messages
from dashboard.monitoring.alerts import pagers, queries
from dashboard.monitoring.alerts.channel_models import Channel, Notice, Recipient, Tone
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.notice_messages import SummaryReason
from dashboard.operations.endpoint_moves.origins import find_origins

DEFAULT_SITE = "http://127.0.0.1:8000"
KEPT_FOR = timedelta(days=90)
MOST_IN_A_SUMMARY = 10


def site_of(channel: Channel) -> str:
    """The address that the links in its notices start with."""
    served_at = current_app.config.get("SERVED_AT")
    return settings.current().public_url or channel.site or served_at or DEFAULT_SITE


def post_trouble(alert: Alert, lead: Message | None = None) -> None:
    """`lead` says why people who know of the alert are told again."""
    tone, connection = Tone(alert.severity), alert.connection.name
    origins = find_origins()
    for channel in queries.channels():
        if channel.wants(alert, origins):
            body = messages.trouble(
                lead=lead,
                detail=alert.detail,
                outlook=alert.outlook,
                advice=alert.advice,
                since=alert.since,
                written_at=clock.now(),
                site=site_of(channel),
                alert_id=alert.id,
                target=alert.target,
                connection=connection,
                about=_about(alert),
                runbooks=_runbooks([alert]),
            )
            _add(channel, alert.thread_key, tone, alert.title, connection, body, alert.id)
            _remember(channel, [alert], alert.thread_key)


def post_first_import(alerts: Collection[Alert]) -> None:
    for channel in queries.channels():
        post_summary(channel, alerts, SummaryReason.FIRST_IMPORT)


def post_summary(channel: Channel, alerts: Collection[Alert], reason: SummaryReason) -> None:
    """One notice for alerts that share a connection. A muted one comes last, and does not set the tone."""
    origins = find_origins()
    wanted = queries.most_urgent_first([alert for alert in alerts if channel.wants(alert, origins)])
    if not wanted:
        return
    wanted.sort(key=lambda alert: alert.muted)
    first, key = wanted[0], f"hookwatch-summary-{secrets.token_hex(6)}"
    tone, connection = Tone.INFO if first.muted else Tone(first.severity), first.connection.name
    shown = wanted[:MOST_IN_A_SUMMARY]
    lines = [_summary_line(alert) for alert in shown]
    body = messages.summary(lines, len(wanted) - len(lines), site_of(channel), connection, _runbooks(shown))
    _add(channel, key, tone, messages.summary_subject(reason, len(wanted)), connection, body)
    _remember(channel, wanted, key)


def post_ending(alert: Alert) -> None:
    """Tells every channel that was told of the alert, whatever that channel takes now."""
    forgotten = sa.delete(Recipient).filter_by(alert_id=alert.id)
    told = db.session.execute(forgotten.returning(Recipient.channel_id, Recipient.thread_key)).all()
    connection, until = alert.connection.name, alert.cleared_at or clock.now()
    for channel in queries.channels():
        site, keys = site_of(channel), {key for channel_id, key in told if channel_id == channel.id}
        for key in _threads_to_end(channel, alert, keys):
            if key == alert.thread_key:
                body = messages.ending(alert.resolution, alert.since, until, site, alert.id, _about(alert))
                _add(channel, key, Tone(alert.state), alert.title, connection, body, alert.id)
            else:
                body = messages.summary_ended(site, connection)
                _add(channel, key, Tone.CLOSED, messages.summary_ended_subject(), connection, body)


def post_losses(channel: Channel, told: Collection[tuple[Alert, str]]) -> None:
    """Closes alerts that are not in this database. Each comes with a key that the channel was told it under."""
    endings = {key: alert for alert, told_as in told for key in _threads_to_end(channel, alert, {told_as})}
    for key, alert in endings.items():
        body = messages.lost_in_restore(site_of(channel), alert.connection.name)
        _add(channel, key, Tone.CLOSED, alert.title, alert.connection.name, body)


def drop(*conditions: sa.ColumnElement[bool]) -> None:
    """Gives up on the waiting notices that meet the conditions. They stay in their alerts' history."""
    changed_rows(sa.update(Notice).where(queries.IS_WAITING, *conditions).values(dropped_at=clock.now()))


@transaction()
def delete_old_notices() -> None:
    done_at = sa.func.coalesce(Notice.sent_at, Notice.dropped_at)
    changed_rows(sa.delete(Notice).where(done_at < clock.now() - KEPT_FOR))


def _threads_to_end(channel: Channel, alert: Alert, keys: set[str]) -> list[str]:
    """A chat hears of each alert's end. At a pager, a summary's thread ends with the last of its alerts."""
    if not pagers.is_pager(channel.service):
        return [alert.thread_key] if keys else []
    in_use = sa.select(Recipient.thread_key).filter_by(channel_id=channel.id)
    return sorted(keys.difference(db.session.scalars(in_use)))


def _summary_line(alert: Alert) -> Message:
    return messages.summary_line(
        tone=Tone(alert.severity),
        state=alert.state,
        muted_until=alert.muted_until if alert.muted else None,
        subject=alert.title,
        since=alert.since,
        detail=alert.detail,
        outlook=alert.outlook,
        about=_about(alert),
    )


def _about(alert: Alert) -> Message | None:
    """Which address its endpoint's name stands for, and who owns it."""
    if (endpoint := alert.endpoint) and (endpoint.name or endpoint.owner):
        return messages.about_endpoint(endpoint.address, endpoint.owner)
    return None


def _runbooks(alerts: Collection[Alert]) -> list[Message]:
    endpoints = dict.fromkeys(alert.endpoint for alert in alerts)
    return [messages.runbook(each.label, each.runbook_url) for each in endpoints if each and each.runbook_url]


def _add(
    channel: Channel,
    key: str,
    tone: Tone,
    subject: Message,
    connection: str,
    body: Message,
    alert_id: int | None = None,
) -> None:
    title = messages.title(tone, subject, connection)
    notice = Notice(channel=channel, alert_id=alert_id, thread_key=key, tone=tone, title=title, body=body)
    notice.created_at = clock.now()
    db.session.add(notice)


def _remember(channel: Channel, alerts: Collection[Alert], key: str) -> None:
    rows = [{"alert_id": alert.id, "channel_id": channel.id, "thread_key": key} for alert in alerts]
    db.session.execute(upsert(Recipient).on_conflict_do_nothing(), rows)
