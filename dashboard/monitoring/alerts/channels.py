"""Adds, changes, tests and removes channels."""

import logging
import re
from dataclasses import dataclass, field
from itertools import count

import sqlalchemy as sa
from flask import current_app

from dashboard import settings
from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH, Outcome
from dashboard.core import clock, languages
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import seal
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts import channel_messages as messages
from dashboard.monitoring.alerts import dispatch, outbox, queries, sending, services
from dashboard.monitoring.alerts.channel_models import FAILURES_SHOWN, Channel, Notice, endpoint_key
from dashboard.monitoring.alerts.locking import lock_settings
from dashboard.monitoring.alerts.notice_messages import SummaryReason
from dashboard.monitoring.alerts.rules import Severity
from dashboard.operations.endpoint_moves.origins import find_origins
from dashboard.providers.values import EndpointStatus

MAX_NAME = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChannelDetails:
    """A channel as it was typed."""

    url: str = field(default="", repr=False)
    name: str = ""
    connection: str = ""
    severity: Severity = Severity.INFO
    endpoint_keys: tuple[str, ...] = ()
    language: str = "en"


@transaction()
def add(details: ChannelDetails, actor: str, site: str | None = None) -> Channel:
    lock_settings()
    channel = Channel(site=site)
    _set_url(channel, _checked_url(channel, details.url))
    _change(channel, _read(details, _free_name(channel.service)))
    _insert(channel, actor)
    return channel


@transaction()
def update(channel: Channel, details: ChannelDetails, actor: str, seen: Seen = UNSEEN) -> None:
    """Saves what the person changed. An empty URL or name keeps the one that is stored."""
    _lock(channel)
    changes = seen.changes(_("This channel"), typed=_read(details, channel.name), current=channel.settings)
    if "language" in changes and language_is_fixed(channel):
        raise UserError(_("Its language comes from HOOKWATCH_ALERT_LANGUAGE. Change it there, and restart."))
    if replaced := bool(details.url.strip()):
        _require_not_from_settings(channel)
        seen.require(_("This channel’s URL"), url=channel.settings["url"])
        _set_url(channel, _checked_url(channel, details.url))
        _redirect_waiting_notices(channel)
    if changes or replaced:
        _change(channel, changes)
        if replaced:
            _catch_up(channel, SummaryReason.NEW_CHANNEL, queries.about_to_be_told_of(channel))
        else:
            _catch_up(channel, SummaryReason.WIDER_CHANNEL, queries.told_of(channel))
        _audit(channel, actor, "channel.change", url_replaced=replaced)


@transaction()
def remove(channel: Channel, actor: str, seen: Seen = UNSEEN) -> None:
    _lock(channel)
    _require_not_from_settings(channel)
    seen.require(_("This channel"), **channel.settings)
    _remove(channel, actor)


def send_test(channel: Channel, actor: str) -> None:
    name, failure = channel.name, dispatch.send_test(channel)
    with transaction():
        if failure is None:
            audit.record(actor, "channel.test", name)
            return
        audit.record(actor, "channel.test", name, outcome=Outcome.FAILED, detail=failure.message)
    values = {"name": name, "error": failure}
    if isinstance(failure, sending.PartlySent):
        raise UserError(_("The test reached only part of %(name)s. %(error)s", **values))
    raise UserError(_("The test did not reach %(name)s. %(error)s Hookwatch will keep trying.", **values))


def language_is_fixed(channel: Channel) -> bool:
    return channel.from_settings and settings.current().alert_language is not None


def endpoints_of(listed: list[Channel]) -> dict[Channel, list[Endpoint]]:
    """The endpoints that each channel is limited to."""
    every = endpoints.list_app_endpoints(None)
    return {
        channel: [each for each in every if endpoint_key(each) in channel.endpoint_keys] for channel in listed
    }


def uncovered_endpoints(listed: list[Channel]) -> list[Endpoint]:
    """The endpoints in use whose alerts none of these channels gets."""
    origins = find_origins()
    return [
        each
        for each in endpoints.list_app_endpoints(None)
        if each.status is not EndpointStatus.INACTIVE
        and not each.connection.archived
        and not any(channel.covers(each, origins) for channel in listed)
    ]


def adopt_settings() -> None:
    """Makes the channels of HOOKWATCH_ALERT_URLS match it. Once a process, or two that differ would fight."""
    if current_app.extensions.get("alert_urls_adopted"):
        return
    urls, language = _urls_in_settings(), settings.current().alert_language
    with transaction():
        lock_settings()
        _give_back_lost_urls(urls)
        stored = queries.channels(Channel.from_settings.is_(True))
        known = {channel.readable_url for channel in stored}
        for channel in stored:
            if channel.readable_url not in urls:
                _remove(channel, HOOKWATCH)
            elif language and language != channel.language:
                channel.language = language
                _audit(channel, HOOKWATCH, "channel.change")
        for position, url in enumerate(urls, 1):
            if url not in known:
                _adopt(url, position)
    current_app.extensions["alert_urls_adopted"] = True


def only_loopback(example: str) -> UserError:
    return UserError(
        _(
            "The demo contacts nothing outside this machine. Try a listener of your own, such as %(example)s.",
            example=example,
        )
    )


def _urls_in_settings() -> list[str]:
    given = settings.current().alert_urls
    typed = re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", given.get_secret_value()) if given else []
    return list(dict.fromkeys(_as_far_as_readable(each) for each in typed if each))


def _as_far_as_readable(text: str) -> str:
    try:
        return services.read_url(text)
    except BadInput:
        return text


def _give_back_lost_urls(urls: list[str]) -> None:
    """After a key reset, only its service says which URL a channel had. A guess could swap two channels' limits."""
    stored = queries.channels(Channel.from_settings.is_(True))
    lost = [channel for channel in stored if not channel.readable_url]
    unclaimed = set(urls) - {channel.readable_url for channel in stored}
    for channel in lost:
        matches = [
            url for url in unclaimed if services.load(url) and services.name_of(url) == channel.service
        ]
        if len(matches) == sum(each.service == channel.service for each in lost) == 1:
            _set_url(channel, matches[0])


def _adopt(url: str, position: int) -> None:
    """Adds a URL from the settings. One that cannot be read becomes a failing channel, where it is seen."""
    channel = Channel(from_settings=True, language=settings.current().alert_language)
    _set_url(channel, url)
    channel.name = _free_name(channel.service)
    try:
        services.read_url(url)
    except BadInput as problem:
        channel.error = messages.bad_setting(position, problem.message)
        channel.failures, channel.failing_since = FAILURES_SHOWN, clock.now()
        log.error("%s", channel.error)
    if reason := services.why_unfit(url):
        log.warning("URL %s of HOOKWATCH_ALERT_URLS gets no notice when an alert ends. %s", position, reason)
    _insert(channel, HOOKWATCH)


def _insert(channel: Channel, actor: str) -> None:
    db.session.add(channel)
    db.session.flush()
    _audit(channel, actor, "channel.add")
    _catch_up(channel, SummaryReason.NEW_CHANNEL, set())


def _catch_up(channel: Channel, reason: SummaryReason, told: set[int]) -> None:
    """Posts a summary of the open alerts, less those whose ids are in `told`."""
    for connection in connections.live():
        untold = [each for each in queries.open_alerts([connection]) if each.id not in told]
        outbox.post_summary(channel, untold, reason)


def _redirect_waiting_notices(channel: Channel) -> None:
    """They go whole to the new URL. One that some destinations have is dropped, or they would get it twice."""
    outbox.drop(Notice.channel_id == channel.id, Notice.reached.is_not(None))
    changed_rows(sa.update(Notice).filter_by(channel_id=channel.id).values(retry_at=None))


def _remove(channel: Channel, actor: str) -> None:
    _audit(channel, actor, "channel.remove")
    channel.removed_at, channel.url = clock.now(), seal("")
    outbox.drop(Notice.channel_id == channel.id)


def _checked_url(channel: Channel, typed: str) -> str:
    url = services.read_url(typed)
    if current_app.config["SIMULATOR_URL"] and not services.stays_on_loopback(url):
        raise only_loopback("json://127.0.0.1:9000")
    if reason := services.why_unfit(url):
        raise UserError(reason)
    if twin := next((each for each in _others(channel) if each.readable_url == url), None):
        raise UserError(_("The channel %(name)s already has that URL.", name=twin.name))
    return url


def _set_url(channel: Channel, url: str) -> None:
    channel.url, channel.service = seal(url), services.name_of(url)
    channel.failures, channel.error, channel.failing_since = 0, None, None
    channel.retry_at = channel.sent_at = None


def _read(details: ChannelDetails, default_name: str) -> dict[str, object]:
    name = " ".join(one_line(details.name).split())
    if len(name) > MAX_NAME:
        raise BadInput(_("A name has at most %(longest)s characters.", longest=MAX_NAME))
    if "://" in name:
        raise BadInput(_("A name must not be a URL, because every user can see it."))
    connection = connections.chosen(details.connection)
    return {
        "name": name or default_name,
        "severity": Severity(details.severity),
        "language": languages.read(details.language),
        "connection_id": connection.id if connection else None,
        "endpoint_keys": sorted(set(details.endpoint_keys)),
    }


def _change(channel: Channel, values: dict[str, object]) -> None:
    name = str(values.get("name", ""))
    if twin := next((each for each in _others(channel) if each.name.casefold() == name.casefold()), None):
        raise UserError(
            _("Another channel is already named %(name)s. Choose a different name.", name=twin.name)
        )
    for attribute, value in values.items():
        setattr(channel, attribute, value)
    chosen = endpoints_of([channel])[channel]
    if len(chosen) < len(channel.endpoint_keys):
        raise BadInput(_("The form was damaged. Reload the page, and try again."))
    if stray := next((each for each in chosen if not channel.covers(each, {})), None):
        raise BadInput(
            _(
                "%(endpoint)s is on %(connection)s. Deselect it, or let the channel get that connection’s alerts.",
                endpoint=stray.label,
                connection=stray.connection.name,
            )
        )


def _free_name(service: str) -> str:
    taken = {channel.name.casefold() for channel in queries.channels()}
    names = (f"{service} {number}" if number > 1 else service for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _others(channel: Channel) -> list[Channel]:
    return [each for each in queries.channels() if each is not channel]


def _lock(channel: Channel) -> None:
    lock_settings()
    queries.channel(channel.id)  # It may have been removed meanwhile.


def _require_not_from_settings(channel: Channel) -> None:
    if channel.from_settings:
        raise UserError(
            _("%(name)s comes from HOOKWATCH_ALERT_URLS. Change it there, and restart.", name=channel.name)
        )


def _audit(channel: Channel, actor: str, action: str, *, url_replaced: bool = False) -> None:
    limited_to = [each.label for each in endpoints_of([channel])[channel]]
    detail = messages.saved(channel.service, channel.severity, url_replaced, limited_to, channel.language)
    audit.record(actor, action, channel.name, detail=detail, connection_id=channel.connection_id)
