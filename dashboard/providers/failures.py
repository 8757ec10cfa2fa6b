"""Puts a failed request in its class: not sent, refused, asked to wait, or perhaps carried out."""

import json
import re
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import requests
import urllib3
from werkzeug.http import parse_date

from dashboard.core.messages import Message
from dashboard.core.text import clip, one_line
from dashboard.providers import messages
from dashboard.providers.arrays import repair_json
from dashboard.providers.errors import ProviderError, RateLimited, Rejected, Unanswered, Unreachable
from dashboard.providers.messages import ConnectFailure
from dashboard.providers.metering import Meter

Fields = Mapping[str, Any]

DEFAULT_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 3600.0
GAVE_UP = (408, 499)
"""A gateway answers these when it stops waiting, whatever the server behind it goes on to do."""


@dataclass(frozen=True)
class Classifier:
    label: str
    base_url: str
    is_own_error: Callable[[int, Fields], bool]
    """Whether a 4xx with these JSON fields came from the provider, and not from a gateway before it."""

    def network_error(self, error: requests.RequestException, meter: Meter) -> ProviderError:
        if meter.connecting:
            return Unreachable(messages.not_connected(self.label, self.base_url, _why_not_connected(error)))
        if meter.timed_out or isinstance(error, requests.Timeout):
            return Unanswered(messages.timed_out(self.label, meter.seconds))
        return Unanswered(messages.connection_broke(self.label, self.base_url))

    def status_error(self, response: requests.Response, *, changes: bool) -> ProviderError:
        """`changes` says that the call would change something at the provider."""
        label, status, fields = self.label, response.status_code, _json_object(response)
        code = error_code(fields)

        def error(kind: type[ProviderError], reason: Message, seconds: float = 0) -> ProviderError:
            return kind(messages.with_code(reason, code), status, code=code, seconds=seconds)

        if status == 429 or (status in (403, 503) and "Retry-After" in response.headers):
            seconds = retry_after(response.headers)
            reason = messages.unavailable if status == 503 else messages.rate_limited
            kind = Unanswered if status == 503 and changes else RateLimited
            return error(kind, reason(label, seconds), seconds)
        if status < 400:
            return error(Unanswered, messages.redirected(label, status))
        if status >= 500:
            return error(Unanswered, messages.server_error(label, status))
        if status in GAVE_UP:
            return error(Unanswered, messages.gateway_timed_out(label, status))
        if response.content.strip() and not self.is_own_error(status, fields):
            return error(Unreachable, messages.gateway_answered(label, self.base_url, status))
        return error(Rejected, messages.refused(label, status, _detail(fields)))


def provider_time(response: requests.Response) -> datetime | None:
    return parse_date(response.headers.get("Date"))


def error_code(fields: Fields) -> str | None:
    codes = (str(fields.get(name) or "") for name in ("errorCode", "error_code", "code"))
    return next((code for code in codes if re.fullmatch(r"[\w.:-]{1,60}", code, re.ASCII)), None)


def _why_not_connected(error: requests.RequestException) -> ConnectFailure:
    reason = error.args[0] if error.args else None
    reason = getattr(reason, "reason", reason)
    if isinstance(reason, urllib3.exceptions.ProxyError):
        reason = reason.original_error
    if "Tunnel connection failed" in str(reason):
        return ConnectFailure.PROXY
    if isinstance(reason, urllib3.exceptions.NameResolutionError):
        return ConnectFailure.DNS
    if isinstance(reason, urllib3.exceptions.ConnectTimeoutError):
        return ConnectFailure.NO_ANSWER
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in getattr(reason, "args", ())):
        return ConnectFailure.TLS
    return ConnectFailure.CLOSED


def retry_after(headers: Mapping[str, str]) -> float:
    """A date is measured against the reply's own, since our clock may differ from the sender's."""
    text = headers.get("Retry-After", "").strip()
    if text.isdecimal():
        seconds = float(text)
    elif until := parse_date(text):
        seconds = round((until - (parse_date(headers.get("Date")) or datetime.now(UTC))).total_seconds())
    else:
        seconds = DEFAULT_PAUSE_SECONDS
    return min(max(seconds, 0), MAX_PAUSE_SECONDS)


def _json_object(response: requests.Response) -> Fields:
    try:
        document = json.loads(repair_json(response.content))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _detail(fields: Fields) -> str:
    detail = fields.get("detail")
    return clip(one_line(detail), 300).removesuffix(".") if isinstance(detail, str) else ""
