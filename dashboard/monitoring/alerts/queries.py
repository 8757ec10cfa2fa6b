"""Reads stored alerts, channels and notices."""

from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.core.remembering import remembered
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts.channel_models import FAILURES_SHOWN, Channel, Notice, Recipient
from dashboard.monitoring.alerts.models import Alert, HistoryLine, Watch
from dashboard.monitoring.alerts.rules import Rule

IS_WAITING = Notice.sent_at.is_(None) & Notice.dropped_at.is_(None)
_OPEN = sa.select(Alert).where(
    Alert.connection_id.in_(sa.bindparam("connections")), Alert.resolved_at.is_(None)
)
_CHANNELS = sa.select(Channel).where(Channel.removed_at.is_(None)).order_by(Channel.id)
_FAILING_CHANNELS = _CHANNELS.where(Channel.failures >= FAILURES_SHOWN)


def get(alert_id: int) -> Alert:
    if alert := db.session.get(Alert, alert_id):
        return alert
    raise NotFound(_("There is no such alert."))


def open_alerts(connections: Collection[Connection]) -> list[Alert]:
    return most_urgent_first(
        db.session.scalars(_OPEN, {"connections": [each.id for each in connections]}).all()
    )


def most_urgent_first(alerts: Collection[Alert]) -> list[Alert]:
    return sorted(alerts, key=lambda alert: (alert.severity.rank, list(Rule).index(alert.rule), alert.id))


def past(connection: Connection | None, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Alert]:
    within = [Alert.connection_id == connection.id] if connection else []
    return newest_first(Alert, Alert.opened_at, [Alert.resolved_at.is_not(None), *within], cursor, limit)


def last_resolved(connection: Connection, rule: Rule, subject: str) -> Alert | None:
    query = sa.select(Alert).filter_by(connection_id=connection.id, rule=rule, subject=subject)
    return db.session.scalar(
        query.where(Alert.resolved_at.is_not(None)).order_by(Alert.resolved_at.desc()).limit(1)
    )


def resolved_in_the_future(connection: Connection) -> list[Alert]:
    ahead = db.session.scalars(sa.select(Alert).where(Alert.resolved_at > clock.horizon()))
    return [alert for alert in ahead if alert.connection_id == connection.id]


def history(alert: Alert, limit: int = 100) -> list[HistoryLine]:
    """The latest steps, oldest first."""
    query = sa.select(HistoryLine).filter_by(alert_id=alert.id).order_by(HistoryLine.id.desc()).limit(limit)
    return list(db.session.scalars(query))[::-1]


def notices_of(alert: Alert, limit: int = 50) -> list[Notice]:
    query = sa.select(Notice).filter_by(alert_id=alert.id).order_by(Notice.id.desc()).limit(limit)
    return list(db.session.scalars(query.options(joinedload(Notice.channel))))[::-1]


def watches() -> dict[int, Watch]:
    """By connection."""
    return {watch.connection_id: watch for watch in db.session.scalars(sa.select(Watch))}


def unchecked(connections: Collection[Connection]) -> list[Connection]:
    """Those whose rules are not being checked, so that having no alert means nothing."""
    checked = {key for key, watch in watches().items() if watch.current}
    return [each for each in connections if each.id not in checked and not each.archived]


def channel(channel_id: int) -> Channel:
    if (found := db.session.get(Channel, channel_id)) is None:
        raise NotFound(_("There is no such channel."))
    if found.removed_at:
        raise NotFound(_("The channel %(name)s was already removed.", name=found.name))
    return found


def channels(*conditions: sa.ColumnElement[bool]) -> list[Channel]:
    return list(db.session.scalars(_CHANNELS.where(*conditions)))


@remembered
def failing_channels() -> list[Channel]:
    return list(db.session.scalars(_FAILING_CHANNELS))


def told_of(channel: Channel) -> set[int]:
    """The ids of the open alerts that it has been told of, or is about to be."""
    return set(db.session.scalars(sa.select(Recipient.alert_id).filter_by(channel_id=channel.id)))


def about_to_be_told_of(channel: Channel) -> set[int]:
    """The ids of the open alerts that a waiting notice tells of."""
    tells = Notice.thread_key == Recipient.thread_key
    query = sa.select(Recipient.alert_id).join(Notice, tells & (Notice.channel_id == Recipient.channel_id))
    return set(db.session.scalars(query.where(Recipient.channel_id == channel.id, IS_WAITING)))


def waiting(*conditions: sa.ColumnElement[bool]) -> Counter[int]:
    """The notices that are still to be sent, by channel."""
    query = sa.select(Notice.channel_id, sa.func.count()).join(Channel)
    query = query.where(IS_WAITING, Channel.removed_at.is_(None), *conditions)
    return Counter(dict(db.session.execute(query.group_by(Notice.channel_id)).all()))


def refused() -> Counter[int]:
    """The waiting notices that their service has refused, by channel."""
    return waiting(Notice.retry_at.is_not(None), Notice.reached.is_(None))
