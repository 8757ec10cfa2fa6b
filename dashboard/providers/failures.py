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

from dashboard.core.text import clip, one_line
from dashboard.providers.arrays import mend
from dashboard.providers.errors import ProviderError, RateLimited, Rejected, Unanswered, Unreachable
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
        where = f"{self.label} at {self.base_url}"
        if meter.connecting:
            return Unreachable(f"Could not reach {where}: {_why_not_connected(error)}.")
        if meter.timed_out or isinstance(error, requests.Timeout):
            return Unanswered(f"{self.label} did not answer within {meter.seconds:g} s.")
        return Unanswered(f"The connection to {where} broke before its reply was complete.")

    def status_error(self, response: requests.Response, *, changes: bool) -> ProviderError:
        """`changes` says that the call would change something at the provider."""
        label, status, fields = self.label, response.status_code, _json_object(response)
        code = error_code(fields)

        def error(kind: type[ProviderError], message: str, seconds: float = 0) -> ProviderError:
            return kind(with_code(message, code), status, code=code, seconds=seconds)

        if status == 429 or (status in (403, 503) and "Retry-After" in response.headers):
            seconds = _retry_after(response)
            state = "is unavailable (503)" if status == 503 else "is limiting requests"
            kind = Unanswered if status == 503 and changes else RateLimited
            return error(kind, f"{label} {state}, and asked for a pause of {seconds:g} s.", seconds)
        if status < 400:
            return error(Unanswered, f"{label} answered with a redirect ({status}). Check the address.")
        if status >= 500:
            return error(Unanswered, f"{label} had an error of its own ({status}).")
        if status in GAVE_UP:
            return error(Unanswered, f"The call to {label} timed out on the way ({status}).")
        if response.content.strip() and not self.is_own_error(status, fields):
            problem = f"a gateway or another server answered in its place ({status})"
            advice = "Check the address if this continues."
            return error(Unreachable, f"Could not reach {label} at {self.base_url}: {problem}. {advice}")
        return error(Rejected, f"{label} refused the call ({status}){_detail(fields)}")


def provider_time(response: requests.Response) -> datetime | None:
    return parse_date(response.headers.get("Date"))


def error_code(fields: Fields) -> str | None:
    codes = (str(fields.get(name) or "") for name in ("errorCode", "error_code", "code"))
    return next((code for code in codes if re.fullmatch(r"[\w.:-]{1,60}", code, re.ASCII)), None)


def with_code(message: str, code: str | None) -> str:
    return f"{message} The error code is {code}." if code else message


def _why_not_connected(error: requests.RequestException) -> str:
    reason = error.args[0] if error.args else None
    reason = getattr(reason, "reason", reason)
    if isinstance(reason, urllib3.exceptions.ProxyError):
        reason = reason.original_error
    if "Tunnel connection failed" in str(reason):
        return "the proxy refused"
    if isinstance(reason, urllib3.exceptions.NameResolutionError):
        return "the address does not resolve"
    if isinstance(reason, urllib3.exceptions.ConnectTimeoutError):
        return "nothing answers at that address"
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in getattr(reason, "args", ())):
        return "its TLS certificate is not trusted"
    return "the connection closed or stalled while it was being set up"


def _retry_after(response: requests.Response) -> float:
    """A date is measured against the reply's own, since our clock may differ from the sender's."""
    text = response.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        seconds = float(text)
    elif until := parse_date(text):
        seconds = round((until - (provider_time(response) or datetime.now(UTC))).total_seconds())
    else:
        seconds = DEFAULT_PAUSE_SECONDS
    return min(max(seconds, 0), MAX_PAUSE_SECONDS)


def _json_object(response: requests.Response) -> Fields:
    try:
        document = json.loads(mend(response.content))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _detail(fields: Fields) -> str:
    detail = fields.get("detail")
    text = clip(one_line(detail), 300) if isinstance(detail, str) else ""
    return f": {text.removesuffix('.')}." if text else "."
