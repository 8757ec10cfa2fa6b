"""Sends what waits in the outbox. A crash after sending repeats a notice, and loses none."""

import json
import logging
import threading
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import cast

import sqlalchemy as sa
from flask import Flask, current_app
from sqlalchemy.orm import InstrumentedAttribute
from werkzeug.local import LocalProxy

from dashboard.core import clock, db_errors, languages
from dashboard.core.database import Instant, changed_rows, db
from dashboard.core.encryption import seal, unseal
from dashboard.core.errors import UserError
from dashboard.core.i18n import _, speaking
from dashboard.core.leases import try_lease
from dashboard.core.transactions import stop_reading, transaction
from dashboard.monitoring.alerts import fitting, links, notices, outbox, pagers, queries, sending, services
from dashboard.monitoring.alerts.channel_models import Channel, Notice, NoticeState, Tone
from dashboard.monitoring.alerts.notices import NoticeText

FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(seconds=60)
LONGEST_REST = timedelta(minutes=15)
"""Between tries of what is not urgent: a notice that the service or a destination refuses, and a test."""
REFUSED_FOR = timedelta(days=1)
LATE = timedelta(minutes=2)
TEST_KEY = "hookwatch-test"
THREAD = (Notice.channel_id, Notice.thread_key)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SendResult:
    """How a try ended, with what the channel was when it began."""

    channel_id: int
    sealed_url: str
    earlier_failures: int
    started_at: datetime
    failure: UserError | None


def send_due() -> list[threading.Thread]:
    """Starts a thread for each channel that has something to send, so that one which hangs holds up no other."""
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


def send_test(channel: Channel) -> UserError | None:
    """Sends a test, and returns the failure, if any. A paging service's thread is closed at once."""
    with speaking(languages.load(channel.language)):
        promise = _("Alerts for the channel “%(name)s” will arrive here.", name=notices.inert(channel.name))
        link = outbox.site_of(channel) + links.paths().open_alerts()
        texts = [NoticeText(Tone.INFO, _("A test from Hookwatch"), f"{promise}\n{link}")]
    if pagers.is_pager(channel.service):
        texts.append(replace(texts[0], tone=Tone.RESOLVED))
    result = _try(channel, texts, TEST_KEY)
    with transaction():
        _update_channel(result, LONGEST_REST)
    return result.failure


def _drain(app: Flask, channel_id: int) -> None:
    try:
        with app.app_context(), try_lease(f"channel:{channel_id}") as lease:
            while lease and (notice := _next(channel_id)):
                lease.keep()
                _send(notice)
            idle = sa.select(Channel).filter_by(id=channel_id).where(_needs_a_test())
            if lease and (channel := db.session.scalar(idle)):
                lease.keep()
                send_test(channel)
    except db_errors.FAILURES as failure:
        log.error("Sending to channel %s failed. %s", channel_id, db_errors.explain(failure))
    except Exception:
        log.exception("Sending to channel %s failed", channel_id)


def _next(channel_id: int) -> Notice | None:
    """The next notice to send. The least tried goes first, so one that keeps failing lets the others past."""
    due = _due().where(Notice.channel_id == channel_id)
    return db.session.scalar(due.order_by(Notice.tries, Notice.tone != Tone.CRITICAL, Notice.id).limit(1))


def _due() -> sa.Select[Notice]:
    """The notices to try now. A thread's go in order. A new one does not wait for the channel's retry."""
    heads = sa.select(sa.func.min(Notice.id)).where(queries.IS_WAITING).group_by(*THREAD).correlate(None)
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
    """The channel has failed, and no notice is waiting that could show that it is back."""
    idle = Channel.id.not_in(sa.select(Notice.channel_id).where(queries.IS_WAITING))
    failed = Channel.removed_at.is_(None) & Channel.retry_at.is_not(None)
    return failed & idle & _has_come(Channel.retry_at, LONGEST_REST)


def _has_come(time: InstrumentedAttribute[datetime | None], longest: timedelta) -> sa.ColumnElement[bool]:
    """A time further off than the longest wait was stored before the clock stepped back."""
    return time.is_(None) | (time <= clock.now()) | (time > clock.horizon() + longest)


def _give_up_on_refused() -> None:
    """A refused notice gives way to the next one of its thread, and is not tried for ever."""
    lasts = sa.select(sa.func.max(Notice.id)).where(queries.IS_WAITING).group_by(*THREAD).correlate(None)
    hopeless = Notice.id.not_in(lasts) | (Notice.created_at < clock.now() - REFUSED_FOR)
    refused = sa.select(Notice.id).where(queries.IS_WAITING, Notice.retry_at.is_not(None), hopeless)
    if ids := db.session.scalars(refused).all():
        with transaction():
            outbox.drop(Notice.id.in_(ids))


def _send(notice: Notice) -> None:
    if notice.tone.is_ending and services.why_unfit(notice.channel.readable_url):
        with transaction():
            outbox.drop(Notice.id == notice.id)  # It would page someone with good news.
        return
    tries = notice.tries
    this = sa.update(Notice).filter_by(id=notice.id).values(tries=tries + 1)
    reached = frozenset(json.loads(unseal(notice.reached)) if notice.reached else ())
    with speaking(languages.load(notice.channel.language)):
        text = _in_words(notice)
    result = _try(notice.channel, [text], notice.thread_key, reached)
    with transaction():
        match result.failure:
            case None:
                changed_rows(this.values(sent_at=clock.now(), reached=None))
            case sending.PartlySent(reached=now_reached):
                sealed = seal(json.dumps(sorted(now_reached)))
                changed_rows(this.values(retry_at=_after(tries, LONGEST_REST), reached=sealed))
                if now_reached == reached:
                    return  # Only a bad destination was tried, which says nothing new about the channel.
            case sending.NoticeRefused():
                changed_rows(this.values(retry_at=_after(tries, LONGEST_REST)))
            case _:
                changed_rows(this.values(retry_at=None))
        _update_channel(result, LONGEST_WAIT)


def _in_words(notice: Notice) -> NoticeText:
    body = str(notice.body)
    if notice.state is NoticeState.REFUSED:
        body = fitting.only_links(body)
    if clock.now() - notice.created_at > LATE:
        late = _(
            "This notification is late. It was written at %(time)s.", time=notices.moment(notice.created_at)
        )
        body = f"{late}\n{body}"
    return NoticeText(notice.tone, str(notice.title), body)


def _try(channel: Channel, texts: list[NoticeText], key: str, reached: Collection[str] = ()) -> SendResult:
    name, known_error = channel.name, channel.error
    result = SendResult(channel.id, channel.url, channel.failures, clock.now(), None)
    stop_reading()
    try:
        for text in texts:
            sending.send(unseal(result.sealed_url), text, key, reached)
    except UserError as failure:
        if known_error is None:
            log.warning("The channel %s failed: %s", name, failure)
        return replace(result, failure=failure)
    return result


def _update_channel(result: SendResult, longest_wait: timedelta) -> None:
    """Records how the channel did, unless its URL has been replaced meanwhile."""
    this = sa.update(Channel).filter_by(id=result.channel_id, url=result.sealed_url)
    failure, failures, now = result.failure, result.earlier_failures, result.started_at
    if failure is None:
        this = this.values(failures=0, retry_at=None, sent_at=now, error=None, failing_since=None)
    elif isinstance(failure, sending.PartlySent):
        since = sa.func.coalesce(Channel.failing_since, sa.literal(now, Instant))
        this = this.values(failures=0, retry_at=None, sent_at=now, error=failure.message, failing_since=since)
    else:
        this = this.values(
            failures=failures + 1, retry_at=_after(failures, longest_wait), error=failure.message
        )
        this = this if failures else this.values(failing_since=now)
    changed_rows(this)


def _after(failures: int, longest_wait: timedelta) -> datetime:
    return clock.now() + min(FIRST_WAIT * (1 << min(failures, 10)), longest_wait)
