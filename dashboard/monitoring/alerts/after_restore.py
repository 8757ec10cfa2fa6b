"""Keeps the channels true after a restore or a lost key. All in the caller's transaction."""

from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core import clock
from dashboard.core.database import changed_rows, db, table
from dashboard.core.encryption import is_lost, seal
from dashboard.monitoring.alerts import channel_messages as messages
from dashboard.monitoring.alerts import heartbeat, outbox, queries
from dashboard.monitoring.alerts.channel_models import FAILURES_SHOWN, Channel, Notice, Recipient
from dashboard.monitoring.alerts.models import Alert


def carry_over_threads(replaced: Session) -> None:
    """Brings a restored backup up to what the channels have been told since. Carry the channels over first.

    An alert that is open in both databases keeps its threads. One that only the replaced database has is closed.
    """
    ours = _open_alerts(db.session())
    lost: defaultdict[int, list[tuple[Alert, str]]] = defaultdict(list)
    for identity, theirs in _open_alerts(replaced).items():
        told = replaced.scalars(sa.select(Recipient).filter_by(alert_id=theirs.id)).all()
        if alert := ours.get(identity):
            alert.thread_key = theirs.thread_key
            changed_rows(sa.delete(Recipient).filter_by(alert_id=alert.id))
            db.session.add_all(
                Recipient(alert_id=alert.id, channel_id=each.channel_id, thread_key=each.thread_key)
                for each in told
            )
        else:
            for each in told:
                lost[each.channel_id].append((theirs, each.thread_key))
    _carry_over_waiting_notices(replaced)
    for channel in queries.channels():
        outbox.post_losses(channel, lost[channel.id])


def forget_lost_urls() -> None:
    """Blanks the URLs that the current key cannot open. Their rows stay, and show as failing."""
    now = clock.now()
    for channel in db.session.scalars(sa.select(Channel)).all():
        if is_lost(channel.url):
            channel.url, channel.error, channel.failures = seal(""), messages.url_lost(), FAILURES_SHOWN
            channel.failing_since = channel.retry_at = (
                now  # If a restore brings the URL back, a test shows it.
            )
    for notice in db.session.scalars(sa.select(Notice).where(Notice.reached.is_not(None))).all():
        if is_lost(notice.reached):
            notice.reached, notice.dropped_at = seal("[]"), notice.dropped_at or now
    if (monitor := heartbeat.current()) and is_lost(monitor.url):
        monitor.url, monitor.error = seal(""), messages.url_lost()


def _open_alerts(session: Session) -> dict[tuple[int, str, str], Alert]:
    alerts = session.scalars(sa.select(Alert).filter_by(resolved_at=None).order_by(Alert.id))
    return {(alert.connection_id, alert.rule, alert.subject): alert for alert in alerts}


def _carry_over_waiting_notices(replaced: Session) -> None:
    """Those of the backup have been sent since, or are among these."""
    changed_rows(sa.delete(Notice).where(queries.IS_WAITING))
    for row in replaced.execute(table(Notice).select().where(queries.IS_WAITING).order_by(Notice.id)):
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        values["alert_id"] = db.session.scalar(sa.select(Alert.id).filter_by(thread_key=row.thread_key))
        db.session.execute(table(Notice).insert(), values)
