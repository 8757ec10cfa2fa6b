"""Holds each notice until its channel has taken it. A crash after sending repeats a notice, and loses none."""

import logging
import threading
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import cast

import sqlalchemy as sa
from flask import Flask, current_app
from werkzeug.local import LocalProxy

from dashboard import settings
from dashboard.alerts import notices, queries, services
from dashboard.alerts.models import Alert, Channel, Notice
from dashboard.alerts.notices import Message
from dashboard.core import clock, outages
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import unseal
from dashboard.core.errors import Refusal
from dashboard.core.leases import try_lease

DEFAULT_SITE = "http://127.0.0.1:8000"
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(seconds=60)
LATE = timedelta(minutes=2)
TRIES_A_TURN = 10
KEPT_FOR = timedelta(days=90)

log = logging.getLogger(__name__)


def site_of(channel: Channel) -> str:
    served_at = current_app.config.get("SERVED_AT")
    return settings.current().public_url or channel.site or served_at or DEFAULT_SITE


def post(alert: Alert, word: Callable[[Alert, str], Message]) -> None:
    for channel in queries.channels():
        if channel.wants(alert):
            _add(channel, word(alert, site_of(channel)), alert.id)


def post_summary(channel: Channel, alerts: Collection[Alert], lead: str) -> None:
    """Of alerts that share a connection."""
    if wanted := queries.most_urgent_first([alert for alert in alerts if channel.wants(alert)]):
        _add(channel, notices.summary(wanted, site_of(channel), lead), None)


def send_due() -> list[threading.Thread]:
    """Each channel gets a thread, so that one which hangs holds up no other."""
    waiting = sa.select(Notice.channel_id).where(Notice.sent_at.is_(None))
    due = db.session.scalars(sa.select(Channel.id).where(Channel.id.in_(waiting), _is_due()))
    app = cast("LocalProxy[Flask]", current_app)._get_current_object()
    # The scheduler's threads are daemons, and one that ended with the process would not record what it had sent.
    threads = [threading.Thread(target=_drain, args=(app, channel_id), daemon=False) for channel_id in due]
    for thread in threads:
        thread.start()
    return threads


def attempt(channel: Channel, message: Message, key: str) -> str | None:
    """Send one message, with no transaction open, and note how the channel did. Returns the error, if any."""
    sealed, name, failures, now = channel.url, channel.name, channel.failures, clock.now()
    this = sa.update(Channel).filter_by(id=channel.id, url=sealed)
    db.session.commit()
    try:
        services.send(services.for_incident(unseal(sealed), message.tone, key), message)
    except Refusal as refusal:
        if not failures:
            log.warning("The channel %s failed: %s", name, refusal)
        wait = min(FIRST_WAIT * (1 << min(failures, 10)), LONGEST_WAIT)
        since = {} if failures else {"failing_since": now}
        changed_rows(this.values(failures=failures + 1, error=str(refusal), retry_at=now + wait, **since))
        return str(refusal)
    changed_rows(this.values(failures=0, error=None, failing_since=None, retry_at=None, sent_at=now))
    return None


def drop_old_notices() -> None:
    changed_rows(sa.delete(Notice).where(Notice.sent_at < clock.now() - KEPT_FOR))
    db.session.commit()


def _add(channel: Channel, message: Message, alert_id: int | None) -> None:
    db.session.add(Notice(channel=channel, alert_id=alert_id, created_at=clock.now(), **vars(message)))


def _is_due() -> sa.ColumnElement[bool]:
    return Channel.retry_at.is_(None) | (Channel.retry_at <= clock.now())


def _drain(app: Flask, channel_id: int) -> None:
    try:
        with app.app_context(), try_lease(f"channel:{channel_id}") as lease:
            while lease and (notice := _next(channel_id)):
                lease.keep()
                _send(notice)
    except outages.FAILURES as failure:
        log.error("Sending to channel %s failed. %s", channel_id, outages.explain(failure))
    except Exception:
        log.exception("Sending to channel %s failed", channel_id)


def _next(channel_id: int) -> Notice | None:
    """Each alert's notices go in order. One that a service keeps refusing lets other alerts' go past it."""
    heads = sa.select(sa.func.min(Notice.id)).filter_by(channel_id=channel_id, sent_at=None)
    query = sa.select(Notice).join(Channel).where(Notice.id.in_(heads.group_by(Notice.alert_id)), _is_due())
    return db.session.scalar(query.order_by(Notice.tries // TRIES_A_TURN, Notice.id).limit(1))


def _send(notice: Notice) -> None:
    body, this = notice.body, sa.update(Notice).filter_by(id=notice.id)
    if clock.now() - notice.created_at > LATE:
        body = f"This notice is late. It was written at {notices.moment(notice.created_at)}.\n{body}"
    key = f"hookwatch-alert-{notice.alert_id}" if notice.alert_id else f"hookwatch-summary-{notice.id}"
    error = attempt(notice.channel, Message(notice.tone, notice.title, body), key)
    changed_rows(this.values(tries=Notice.tries + 1, sent_at=None if error else clock.now()))
    db.session.commit()
