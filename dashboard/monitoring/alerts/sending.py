"""Sends one message to one URL, and says in words of our own why that failed."""

import logging
import re
from functools import partial
from typing import Any

import requests

from dashboard.core.errors import UserError
from dashboard.monitoring.alerts import fitting, pagers, services
from dashboard.monitoring.alerts.channel_models import Tone
from dashboard.monitoring.alerts.notices import Message

REPLY_SECONDS = 25
"""Apprise would wait 4, and a slower service would get the same notice again and again."""
SEND_SECONDS = 30
TYPES = {
    Tone.CRITICAL: "failure",
    Tone.WARNING: "warning",
    Tone.INFO: "info",
    Tone.RESOLVED: "success",
    Tone.CLOSED: "info",
}
BAD_MESSAGE = (400, 413, 414, 422)
UNREACHABLE = "The service could not be reached, did not answer in time, or refused the sign-in."


class NotSent(UserError):
    pass


class MessageRefused(NotSent):
    """The service is up, and may well take other messages."""


def send(url: str, message: Message, key: str) -> None:
    """`key` names the incident that the message belongs to."""
    service: Any = services.load(url)
    if service is None:
        raise NotSent(services.UNREADABLE)
    service.redirects = False  # A redirected POST becomes a GET, whose 200 would pass for a notice received.
    service.optional = False  # Or Apprise would report a failure as a success.
    service.socket_connect_timeout = service.socket_read_timeout = REPLY_SECONDS
    name, kind = str(service.service_name), TYPES[message.tone]
    if pagers.is_pager(name):
        pagers.aim(service, message.tone, key)
        kind = "success" if message.tone.is_ending else kind
    if name in pagers.ATLASSIAN and message.tone.is_ending:
        _close(service, message)
    else:
        splits = service.overflow_mode == "split" and not pagers.is_pager(name)
        _notify(service, message if splits else fitting.fit(message, _limits(service)), kind)


def _limits(service: Any) -> fitting.Limits:
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    escape = partial(convert_between, NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT))
    return fitting.Limits(
        service.title_maxlen, service.body_maxlen, service.overflow_amalgamate_title, escape
    )


def _notify(service: Any, message: Message, kind: str) -> None:
    import apprise

    complaints: list[str] = []
    sent = apprise.Apprise(service).notify(
        message.body.replace("\n", " ") if service.body_max_line_count else message.body,
        message.title,
        apprise.NotifyType(kind),
        body_format=apprise.NotifyFormat.TEXT,
        timeout=SEND_SECONDS,
        log_callback=lambda entry, _service: complaints.append(entry.message),
        log_level=logging.WARNING,
    )
    if not sent:
        raise _failure(" ".join(complaints))


def _close(service: Any, message: Message) -> None:
    try:
        status = pagers.close_by_alias(service, f"{message.title}\n{message.body}").status_code
    except (requests.RequestException, ValueError):
        raise NotSent(UNREACHABLE) from None
    if status >= 300:
        raise _answered(status)


def _failure(complaints: str) -> NotSent:
    if status := re.search(r"(?:error=|failed: )([1-5]\d\d)\b", complaints):
        return _answered(int(status[1]))
    if re.search("connection error|timed? ?out", complaints, re.IGNORECASE):
        return NotSent(UNREACHABLE)
    return NotSent("The service did not accept the notice. Check the URL.")


def _answered(status: int) -> NotSent:
    kind = MessageRefused if status in BAD_MESSAGE else NotSent
    return kind(f"The service answered HTTP {status}.")
