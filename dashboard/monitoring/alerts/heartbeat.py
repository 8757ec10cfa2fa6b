"""Pings a monitor while Hookwatch is doing its job, so that its own death is noticed."""

import logging
from datetime import timedelta

import requests
import sqlalchemy as sa
from flask import current_app

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.addresses import BadAddress, is_loopback, web_address
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import seal, unseal
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.sync import freshness
from dashboard.monitoring.alerts import channel_messages as messages
from dashboard.monitoring.alerts import queries
from dashboard.monitoring.alerts.channel_models import Heartbeat
from dashboard.monitoring.alerts.channels import only_loopback
from dashboard.monitoring.alerts.locking import lock_settings

INTERVAL = timedelta(seconds=60)
REPLY_SECONDS = 10
ONLY_ROW = 1

log = logging.getLogger(__name__)


def current() -> Heartbeat | None:
    return db.session.get(Heartbeat, ONLY_ROW)


@transaction()
def set_url(typed: str, actor: str, seen: Seen = UNSEEN) -> None:
    try:
        address = web_address(typed)
    except BadAddress as problem:
        raise BadInput(problem.sentence) from None
    url, host = str(address), address.host or ""
    if current_app.config["SIMULATOR_URL"] and not is_loopback(url):
        raise only_loopback("http://127.0.0.1:9000")
    _require_seen(seen)
    db.session.merge(
        Heartbeat(id=ONLY_ROW, url=seal(url), host=host, due_at=clock.now(), pinged_at=None, error=None)
    )
    audit.record(actor, "heartbeat.set", host)


@transaction()
def remove(actor: str, seen: Seen = UNSEEN) -> None:
    _require_seen(seen)
    if heartbeat := current():
        audit.record(actor, "heartbeat.remove", heartbeat.host)
        db.session.delete(heartbeat)


def why_held() -> str | None:
    """Why no ping goes out now."""
    live = connections.live()
    if not live:
        return _("There is no connection.")
    if behind := next((each for each in live if not freshness.freshness_of(each).fresh), None):
        return _("%(connection)s is not in sync.", connection=behind.name)
    return _("The alert rules are not being checked.") if queries.unchecked(live) else None


def ping_if_due() -> None:
    heartbeat, now = current(), clock.now()
    if heartbeat is None or now < heartbeat.due_at <= clock.horizon() + INTERVAL or why_held():
        return
    url, earlier_error = unseal(heartbeat.url), heartbeat.error
    this = sa.update(Heartbeat).filter_by(url=heartbeat.url)
    with transaction():
        claimed = changed_rows(this.filter_by(due_at=heartbeat.due_at).values(due_at=now + INTERVAL))
    if not claimed:
        return
    error = _ping(url) if url else messages.url_lost()
    if error and error != earlier_error:
        log.warning("The heartbeat failed: %s", error)
    with transaction():
        changed_rows(this.values(error=error) if error else this.values(error=None, pinged_at=now))


def _require_seen(seen: Seen) -> None:
    lock_settings()
    heartbeat = current()
    seen.require(_("The heartbeat"), version=heartbeat.version if heartbeat else None)


def _ping(url: str) -> Message | None:
    """Returns the error in words of our own, since the library's quote the URL."""
    try:
        with requests.Session() as session:
            session.trust_env = not is_loopback(url)
            with session.get(url, timeout=REPLY_SECONDS, allow_redirects=False, stream=True) as reply:
                return None if reply.status_code < 300 else messages.monitor_answered(reply.status_code)
    except (requests.RequestException, ValueError):
        return messages.monitor_unreachable()
