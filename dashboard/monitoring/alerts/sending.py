"""Sends one notice to one URL, and says in words of our own why that failed."""

import logging
import re
from collections.abc import Collection
from functools import partial
from typing import Any

import requests

from dashboard.core.errors import UserError
from dashboard.monitoring.alerts import channel_messages as messages
from dashboard.monitoring.alerts import fitting, pagers, services
from dashboard.monitoring.alerts.channel_models import Tone
from dashboard.monitoring.alerts.destinations import DestinationTracker
from dashboard.monitoring.alerts.notices import NoticeText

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
BAD_NOTICE = (400, 413, 414, 422)


class NotSent(UserError):
    pass


class NoticeRefused(NotSent):
    """The service is up, and may well take other notices."""


class PartlySent(NotSent):
    """Some of the URL's destinations have the notice, and the others do not."""

    def __init__(self, tracker: DestinationTracker) -> None:
        super().__init__(messages.destinations_missed(tracker.missed_names))
        self.reached = tracker.reached


def send(url: str, notice: NoticeText, key: str, reached: Collection[str] = ()) -> None:
    """`key` names the notice's thread. `reached` is from an earlier `PartlySent`: those destinations are skipped."""
    service = _prepare(url)
    name = str(service.service_name)
    if pagers.is_pager(name):
        _page(service, notice, key)
        return
    tracker = DestinationTracker(service, reached)
    try:
        splits = service.overflow_mode == "split"
        _notify(service, notice if splits else fitting.fit(notice, _limits(service)), TYPES[notice.tone])
    except NotSent:
        if tracker.reached:
            raise PartlySent(tracker) from None
        raise


def _prepare(url: str) -> Any:
    service: Any = services.load(url)
    if service is None:
        raise NotSent(messages.unreadable_url() if url else messages.url_lost())
    service.redirects = False  # A redirected POST becomes a GET, whose 200 would pass for a notice received.
    service.optional = False  # Or Apprise would report a failure as a success.
    service.retry = 0  # The outbox retries, and knows which destinations to skip.
    service.socket_connect_timeout = service.socket_read_timeout = REPLY_SECONDS
    return service


def _page(service: Any, notice: NoticeText, key: str) -> None:
    """A repeat joins the thread that has its key, so no destination has to be skipped."""
    pagers.set_thread(service, notice.tone, key)
    if notice.tone.is_ending and str(service.service_name) in pagers.ATLASSIAN:
        _close(service, notice)
    else:
        kind = "success" if notice.tone.is_ending else TYPES[notice.tone]
        _notify(service, fitting.fit(notice, _limits(service)), kind)


def _limits(service: Any) -> fitting.TextLimits:
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    escape = partial(convert_between, NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT))
    return fitting.TextLimits(
        service.title_maxlen, service.body_maxlen, service.overflow_amalgamate_title, escape
    )


def _notify(service: Any, notice: NoticeText, kind: str) -> None:
    import apprise

    complaints: list[str] = []
    sent = apprise.Apprise(service).notify(
        notice.body.replace("\n", " ") if service.body_max_line_count else notice.body,
        notice.title,
        apprise.NotifyType(kind),
        body_format=apprise.NotifyFormat.TEXT,
        timeout=SEND_SECONDS,
        log_callback=lambda entry, _service: complaints.append(entry.message),
        log_level=logging.WARNING,
    )
    if not sent:
        raise _failure(" ".join(complaints))


def _close(service: Any, notice: NoticeText) -> None:
    try:
        status = pagers.close_by_alias(service, f"{notice.title}\n{notice.body}").status_code
    except (requests.RequestException, ValueError):
        raise NotSent(messages.unreachable()) from None
    if status >= 300:
        raise _answered(status)


def _failure(complaints: str) -> NotSent:
    if status := re.search(r"(?:error=|failed: )([1-5]\d\d)\b", complaints):
        return _answered(int(status[1]))
    if re.search("connection error|timed? ?out", complaints, re.IGNORECASE):
        return NotSent(messages.unreachable())
    return NotSent(messages.not_accepted())


def _answered(status: int) -> NotSent:
    kind = NoticeRefused if status in BAD_NOTICE else NotSent
    return kind(messages.answered(status))
