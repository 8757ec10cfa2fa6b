"""Sends what waits in the outbox. A crash after sending repeats a notice, and loses none."""

import logging
import threading
from dataclasses import replace
from datetime import datetime, timedelta
from typing import cast

import sqlalchemy as sa
from flask import Flask, current_app
from sqlalchemy.orm import InstrumentedAttribute
from werkzeug.local import LocalProxy

from dashboard.core import clock, db_errors
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import unseal
from dashboard.core.errors import UserError
from dashboard.core.leases import try_lease
from dashboard.monitoring.alerts import fitting, notices, outbox, pagers, queries, sending, services
from dashboard.monitoring.alerts.channel_models import Channel, Notice, Tone
from dashboard.monitoring.alerts.notices import Message

FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(seconds=60)
LONGEST_REST = timedelta(minutes=15)
"""Between tries of what is not urgent: a notice that the service refuses, and a test."""
REFUSED_FOR = timedelta(days=1)
LATE = timedelta(minutes=2)
TEST_KEY = "hookwatch-test"
INCIDENT = (Notice.channel_id, Notice.alert_id, Notice.summary)

log = logging.getLogger(__name__)


def send_due() -> list[threading.Thread]:
    """Each channel gets a thread, so that one which hangs holds up no other."""
    _give_up_on_refused()
    due = sa.select(Channel.id).where(
        Channel.id.in_(_due().with_only_columns(Notice.channel_id)) | _needs_a_test()
    )
    app = cast("LocalProxy[Flask]", current_app)._get_current_object()
    # The scheduler's threads are daemons, and one that ended with the process would not record what it had sent.
    threads = [
        threading.Thread(target=_drain, args=(app, key), daemon=False) for key in db.session.scalars(due)
    ]
    for thread in threads:
        thread.start()
    return threads


def test(channel: Channel) -> UserError | None:
    """A paging service's incident is closed at once. Returns the failure, if any."""
    messages = [notices.trial(channel.name, outbox.site_of(channel))]
    if pagers.is_pager(channel.service):
        messages.append(replace(messages[0], tone=Tone.RESOLVED))
    return _attempt(channel, messages, TEST_KEY, LONGEST_REST)


def _drain(app: Flask, channel_id: int) -> None:
    try:
        with app.app_context(), try_lease(f"channel:{channel_id}") as lease:
            while lease and (notice := _next(channel_id)):
                lease.keep()
                _send(notice)
            idle = sa.select(Channel).filter_by(id=channel_id).where(_needs_a_test())
            if lease and (channel := db.session.scalar(idle)):
                lease.keep()
                test(channel)
                db.session.commit()
    except db_errors.FAILURES as failure:
        log.error("Sending to channel %s failed. %s", channel_id, db_errors.explain(failure))
    except Exception:
        log.exception("Sending to channel %s failed", channel_id)


def _next(channel_id: int) -> Notice | None:
    """The least tried goes first, so one that keeps failing lets the others past."""
    due = _due().where(Notice.channel_id == channel_id)
    return db.session.scalar(due.order_by(Notice.tries, Notice.tone != Tone.CRITICAL, Notice.id).limit(1))


def _due() -> sa.Select[Notice]:
    """Each incident's notices go in order. A new one does not wait for the channel's next retry."""
    heads = sa.select(sa.func.min(Notice.id)).where(queries.IS_WAITING).group_by(*INCIDENT).correlate(None)
    channel_is_due = (Notice.tries == 0) | _has_come(Channel.retry_at, LONGEST_WAIT)
    refused = Notice.retry_at.is_not(None)
    return (
        sa.select(Notice)
        .join(Notice.channel)
        .where(Notice.id.in_(heads), Channel.removed_at.is_(None))
        .where(sa.case((refused, _has_come(Notice.retry_at, LONGEST_REST)), else_=channel_is_due))
        .correlate(None)
    )


def _needs_a_test() -> sa.ColumnElement[bool]:
    """It has failed, and no notice is waiting that could show that it is back."""
    idle = Channel.id.not_in(sa.select(Notice.channel_id).where(queries.IS_WAITING))
    failed = Channel.removed_at.is_(None) & Channel.retry_at.is_not(None)
    return failed & idle & _has_come(Channel.retry_at, LONGEST_REST)


def _has_come(time: InstrumentedAttribute[datetime | None], longest: timedelta) -> sa.ColumnElement[bool]:
    """A time further off than the longest wait was stored before the clock stepped back."""
    return time.is_(None) | (time <= clock.now()) | (time > clock.horizon() + longest)


def _give_up_on_refused() -> None:
    """A refused notice gives way to the next one of its incident, and is not tried for ever."""
    lasts = sa.select(sa.func.max(Notice.id)).where(queries.IS_WAITING).group_by(*INCIDENT).correlate(None)
    hopeless = Notice.id.not_in(lasts) | (Notice.created_at < clock.now() - REFUSED_FOR)
    refused = sa.select(Notice.id).where(queries.IS_WAITING, Notice.retry_at.is_not(None), hopeless)
    if ids := db.session.scalars(refused).all():
        outbox.drop(Notice.id.in_(ids))
        db.session.commit()


def _send(notice: Notice) -> None:
    tries, this = notice.tries, sa.update(Notice).filter_by(id=notice.id)
    if notice.tone.is_ending and services.objection(notice.channel.readable_url):
        outbox.drop(Notice.id == notice.id)  # It would page someone with good news.
    elif failure := _attempt(notice.channel, [_message(notice)], notice.incident_key, LONGEST_WAIT):
        refused = isinstance(failure, sending.MessageRefused)
        changed_rows(this.values(tries=tries + 1, retry_at=_after(tries, LONGEST_REST) if refused else None))
    else:
        changed_rows(this.values(tries=tries + 1, sent_at=clock.now()))
    db.session.commit()


def _message(notice: Notice) -> Message:
    body = fitting.only_links(notice.body) if notice.retry_at else notice.body
    if clock.now() - notice.created_at > LATE:
        body = f"This notice is late. It was written at {notices.moment(notice.created_at)}.\n{body}"
    return Message(notice.tone, notice.title, body)


def _attempt(
    channel: Channel, messages: list[Message], key: str, longest_wait: timedelta
) -> UserError | None:
    """Sends with no transaction open, and notes how the channel did."""
    sealed, name, failures, now = channel.url, channel.name, channel.failures, clock.now()
    this = sa.update(Channel).filter_by(id=channel.id, url=sealed)
    db.session.commit()
    try:
        for message in messages:
            sending.send(unseal(sealed), message, key)
    except UserError as refusal:
        if not failures:
            log.warning("The channel %s failed: %s", name, refusal)
        since = {} if failures else {"failing_since": now}
        retry_at = _after(failures, longest_wait)
        changed_rows(this.values(failures=failures + 1, error=str(refusal), retry_at=retry_at, **since))
        return refusal
    changed_rows(this.values(failures=0, error=None, failing_since=None, retry_at=None, sent_at=now))
    return None


def _after(failures: int, longest_wait: timedelta) -> datetime:
    return clock.now() + min(FIRST_WAIT * (1 << min(failures, 10)), longest_wait)
