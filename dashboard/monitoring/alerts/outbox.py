"""Writes each notice for the channels that must get it, in the transaction that changes its alert."""

import secrets
from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa
from flask import current_app

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, upsert
from dashboard.monitoring.alerts import notices, pagers, queries
from dashboard.monitoring.alerts.channel_models import Channel, Notice, Recipient
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.notices import Message

DEFAULT_SITE = "http://127.0.0.1:8000"
KEPT_FOR = timedelta(days=90)


def site_of(channel: Channel) -> str:
    served_at = current_app.config.get("SERVED_AT")
    return settings.current().public_url or channel.site or served_at or DEFAULT_SITE


def post_trouble(alert: Alert, lead: str) -> None:
    for channel in queries.channels():
        if channel.wants(alert):
            _add(channel, notices.trouble(alert, site_of(channel), lead), alert_id=alert.id)
            _remember(channel, [alert])


def post_summary(channel: Channel, alerts: Collection[Alert], lead: str) -> None:
    """Of alerts that share a connection."""
    if wanted := queries.most_urgent_first([alert for alert in alerts if channel.wants(alert)]):
        summary = secrets.token_hex(6)
        _add(channel, notices.summary(wanted, site_of(channel), lead), summary=summary)
        _remember(channel, wanted, summary)


def post_ending(alert: Alert) -> None:
    """To every channel that was told of it, whatever that channel takes now."""
    forgotten = sa.delete(Recipient).filter_by(alert_id=alert.id)
    told = db.session.execute(forgotten.returning(Recipient.channel_id, Recipient.summary)).all()
    for channel in queries.channels():
        site, summaries = site_of(channel), {summary for key, summary in told if key == channel.id}
        pages = pagers.is_pager(channel.service)
        if "" in summaries or (summaries and not pages):
            _add(channel, notices.ending(alert, site), alert_id=alert.id)
        for summary in summaries - {""} if pages else ():
            if not db.session.scalar(sa.select(sa.exists().where(Recipient.summary == summary))):
                _add(channel, notices.end_of_summary(alert, site), summary=summary)


def drop(*conditions: sa.ColumnElement[bool]) -> None:
    """These notices will not be sent. They stay in their alerts' history."""
    changed_rows(sa.update(Notice).where(queries.IS_WAITING, *conditions).values(dropped_at=clock.now()))


def delete_old_notices() -> None:
    done_at = sa.func.coalesce(Notice.sent_at, Notice.dropped_at)
    changed_rows(sa.delete(Notice).where(done_at < clock.now() - KEPT_FOR))
    db.session.commit()


def _add(channel: Channel, message: Message, alert_id: int | None = None, summary: str | None = None) -> None:
    db.session.add(
        Notice(channel=channel, alert_id=alert_id, summary=summary, created_at=clock.now(), **vars(message))
    )


def _remember(channel: Channel, alerts: Collection[Alert], summary: str = "") -> None:
    rows = [{"alert_id": alert.id, "channel_id": channel.id, "summary": summary} for alert in alerts]
    db.session.execute(upsert(Recipient).on_conflict_do_nothing(), rows)
