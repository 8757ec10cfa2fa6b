"""Adds, changes, tests and removes channels."""

import logging
import re
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import sqlalchemy as sa
from flask import current_app

from dashboard import settings
from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH, Outcome
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import seal
from dashboard.core.errors import BadInput, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.alerts import dispatch, outbox, policy, queries, services
from dashboard.monitoring.alerts.channel_models import FAILURES_SHOWN, Channel, Notice
from dashboard.monitoring.alerts.locking import lock_settings

MAX_NAME = 60
ONLY_LOOPBACK = "The demo contacts nothing outside this machine."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Details:
    """A channel as it was typed."""

    url: str = field(default="", repr=False)
    name: str = ""
    connection: str = ""
    severity: str = "info"


def add(details: Details, actor: str, site: str | None = None) -> Channel:
    lock_settings()
    channel = Channel(site=site)
    _set_url(channel, details.url)
    _change(channel, _read(details, _free_name(channel.service)))
    _enlist(channel, actor)
    db.session.commit()
    return channel


def update(channel: Channel, details: Details, actor: str, seen: Seen = UNSEEN) -> None:
    """An empty URL or name keeps the one that is stored. Notices that are waiting go to a new URL."""
    _hold(channel)
    changes = seen.changes("This channel", typed=_read(details, channel.name), current=channel.settings)
    if replaced := bool(details.url.strip()):
        _require_own(channel)
        seen.require("This channel’s URL", url=channel.settings["url"])
        _set_url(channel, details.url)
        changed_rows(sa.update(Notice).filter_by(channel_id=channel.id).values(retry_at=None))
    if changes or replaced:
        _change(channel, changes)
        if replaced:
            _catch_up(channel, "This channel starts with", queries.about_to_be_told_of(channel))
        else:
            _catch_up(channel, "This channel now also gets", queries.told_of(channel))
        _audit(channel, actor, "channel.change", " The URL was replaced." if replaced else "")
    db.session.commit()


def remove(channel: Channel, actor: str, seen: Seen = UNSEEN) -> None:
    _hold(channel)
    _require_own(channel)
    seen.require("This channel", **channel.settings)
    _drop(channel, actor)
    db.session.commit()


def send_test(channel: Channel, actor: str) -> None:
    name = channel.name
    error = str(dispatch.test(channel) or "")
    outcome = Outcome.FAILED if error else Outcome.SUCCEEDED
    audit.record(actor, "channel.test", name, outcome=outcome, detail=error)
    db.session.commit()
    if error:
        raise UserError(f"The test did not reach {name}. {error} Hookwatch will keep trying.")


def adopt_settings() -> None:
    """Make the channels of HOOKWATCH_ALERT_URLS match it. Once a process, or two that differ would fight."""
    if current_app.extensions.get("alert_urls_adopted"):
        return
    given = settings.current().alert_urls
    typed = re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", given.get_secret_value()) if given else []
    wanted = dict.fromkeys(_as_far_as_readable(each) for each in typed if each)
    lock_settings()
    stored = {each.readable_url: each for each in queries.channels() if each.from_settings}
    for url in stored.keys() - wanted.keys():
        _drop(stored[url], HOOKWATCH)
    for place, url in enumerate(wanted, 1):
        if url not in stored:
            _adopt(url, place)
    db.session.commit()
    current_app.extensions["alert_urls_adopted"] = True


def _as_far_as_readable(text: str) -> str:
    try:
        return services.read_url(text)
    except BadInput:
        return text


def _adopt(url: str, place: int) -> None:
    """A URL that cannot be read becomes a failing channel, where it is seen. The others still work."""
    service = services.name_of(url)
    channel = Channel(name=_free_name(service), service=service, url=seal(url), from_settings=True)
    try:
        services.read_url(url)
    except BadInput as problem:
        channel.error = f"URL {place} of HOOKWATCH_ALERT_URLS: {problem}"
        channel.failures, channel.failing_since = FAILURES_SHOWN, clock.now()
        log.error("%s", channel.error)
    if objection := services.objection(url):
        log.warning("URL %s of HOOKWATCH_ALERT_URLS gets no notice when an alert ends. %s", place, objection)
    _enlist(channel, HOOKWATCH)


def _enlist(channel: Channel, actor: str) -> None:
    db.session.add(channel)
    db.session.flush()
    _audit(channel, actor, "channel.add")
    _catch_up(channel, "This channel starts with", set())


def _catch_up(channel: Channel, lead: str, told: set[int]) -> None:
    for connection in connections.live():
        outbox.post_summary(
            channel, [each for each in queries.open_alerts([connection]) if each.id not in told], lead
        )


def _drop(channel: Channel, actor: str) -> None:
    _audit(channel, actor, "channel.remove")
    channel.removed_at, channel.url = clock.now(), seal("")
    outbox.drop(Notice.channel_id == channel.id)


def _set_url(channel: Channel, typed: str) -> None:
    url = services.read_url(typed)
    if current_app.config["SIMULATOR_URL"] and not services.stays_on_loopback(url):
        raise UserError(f"{ONLY_LOOPBACK} Try a listener of your own, such as json://127.0.0.1:9000.")
    if objection := services.objection(url):
        raise UserError(objection)
    if twin := next((each for each in _others(channel) if each.readable_url == url), None):
        raise UserError(f"The channel {twin.name} already has that URL.")
    channel.url, channel.service = seal(url), services.name_of(url)
    channel.failures, channel.error, channel.failing_since = 0, None, None
    channel.retry_at = channel.sent_at = None


def _read(details: Details, default_name: str) -> dict[str, Any]:
    name = " ".join(one_line(details.name).split())
    if len(name) > MAX_NAME or "://" in name:
        raise BadInput(f"A name has at most {MAX_NAME} characters, and is not a URL: everyone can see it.")
    connection = connections.chosen(details.connection)
    return {
        "name": name or default_name,
        "severity": policy.severity(details.severity),
        "connection_id": connection.id if connection else None,
    }


def _change(channel: Channel, values: dict[str, Any]) -> None:
    name = values.get("name", "")
    if twin := next((each for each in _others(channel) if each.name.casefold() == name.casefold()), None):
        raise UserError(f"Another channel is already named {twin.name}. Choose a different name.")
    for attribute, value in values.items():
        setattr(channel, attribute, value)


def _free_name(service: str) -> str:
    taken = {channel.name.casefold() for channel in queries.channels()}
    names = (f"{service} {number}" if number > 1 else service for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _others(channel: Channel) -> list[Channel]:
    return [each for each in queries.channels() if each is not channel]


def _hold(channel: Channel) -> None:
    lock_settings()
    queries.channel(channel.id)  # It may have been removed meanwhile.


def _require_own(channel: Channel) -> None:
    if channel.from_settings:
        raise UserError(f"{channel.name} comes from HOOKWATCH_ALERT_URLS. Change it there, and restart.")


def _audit(channel: Channel, actor: str, action: str, remark: str = "") -> None:
    detail = f"{channel.service}, for {channel.severity} and above.{remark}"
    audit.record(actor, action, channel.name, detail=detail, connection_id=channel.connection_id)
