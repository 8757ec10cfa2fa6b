"""Reads stored alerts, channels and notices."""

from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa

from dashboard.alerts.models import FAILURES_SHOWN, Alert, Channel, Notice, Step, Watch
from dashboard.alerts.rules import Rule
from dashboard.connections.models import Connection
from dashboard.core.database import EPOCH, among, db
from dashboard.core.errors import NotFound
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.endpoints import suspensions
from dashboard.endpoints.models import Endpoint
from dashboard.providers.values import EndpointStatus


def get(alert_id: int) -> Alert:
    if alert := db.session.get(Alert, alert_id):
        return alert
    raise NotFound("There is no such alert.")


def open_alerts(connections: Collection[Connection]) -> list[Alert]:
    query = sa.select(Alert).where(among(Alert.connection_id, connections), Alert.resolved_at.is_(None))
    return most_urgent_first(db.session.scalars(query).all())


def most_urgent_first(alerts: Collection[Alert]) -> list[Alert]:
    return sorted(alerts, key=lambda alert: (alert.severity.rank, list(Rule).index(alert.rule), alert.id))


def past(connection: Connection | None, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Alert]:
    within = [Alert.connection_id == connection.id] if connection else []
    return newest_first(Alert.opened_at, Alert.id, [Alert.resolved_at.is_not(None), *within], cursor, limit)


def last_resolved(connection: Connection, rule: Rule, subject: str) -> Alert | None:
    query = sa.select(Alert).filter_by(connection_id=connection.id, rule=rule, subject=subject)
    return db.session.scalar(
        query.where(Alert.resolved_at.is_not(None)).order_by(Alert.resolved_at.desc()).limit(1)
    )


def is_written_off(endpoint: Endpoint) -> bool:
    """Its status is unknown, an operator has said that this was meant, and it has had no other since."""
    if endpoint.status is not EndpointStatus.UNKNOWN:
        return False
    closed = last_resolved(endpoint.connection, Rule.UNKNOWN_STATUS, endpoint.provider_id)
    if not (closed and closed.acknowledged_by and closed.resolved_at):
        return False
    suspension = suspensions.ongoing(endpoint)
    last_known = suspension.last_seen_at if suspension else endpoint.seen_active_at
    return closed.resolved_at > (last_known or EPOCH)


def history(alert: Alert, limit: int = 100) -> list[Step]:
    """The latest steps, oldest first."""
    query = sa.select(Step).filter_by(alert_id=alert.id).order_by(Step.id.desc()).limit(limit)
    return list(db.session.scalars(query))[::-1]


def notices_of(alert: Alert, limit: int = 50) -> list[Notice]:
    query = sa.select(Notice).filter_by(alert_id=alert.id).order_by(Notice.id.desc()).limit(limit)
    return list(db.session.scalars(query))[::-1]


def watches() -> dict[int, Watch]:
    """By connection."""
    return {watch.connection_id: watch for watch in db.session.scalars(sa.select(Watch))}


def unchecked(connections: Collection[Connection]) -> list[Connection]:
    """Those whose rules are not being checked, so that having no alert means nothing."""
    checked = {key for key, watch in watches().items() if watch.current}
    return [each for each in connections if each.id not in checked and not each.archived]


def channel(channel_id: int) -> Channel:
    if found := db.session.get(Channel, channel_id):
        return found
    raise NotFound("There is no such channel.")


def channels() -> list[Channel]:
    return list(db.session.scalars(sa.select(Channel).order_by(Channel.id)))


def failing_channels() -> list[Channel]:
    return list(
        db.session.scalars(sa.select(Channel).where(Channel.failures >= FAILURES_SHOWN).order_by(Channel.id))
    )


def waiting() -> Counter[int]:
    """The notices that have not been sent, by channel."""
    query = sa.select(Notice.channel_id, sa.func.count()).where(Notice.sent_at.is_(None))
    return Counter({row[0]: row[1] for row in db.session.execute(query.group_by(Notice.channel_id))})
