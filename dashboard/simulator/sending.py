"""Posts a signed message to a loopback address, and to no other."""

import ssl
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import quote, urlsplit

from dashboard.simulator.signing import SignedRequest

REPLY_LIMIT = 4096


@dataclass(frozen=True, slots=True)
class AttemptResult:
    """The receiver's answer, or in `failure` the reason why there was none."""

    status: int | None = None
    reply: str = ""
    failure: str | None = None

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def host_of(url: str) -> str | None:
    """The host of a well-formed http(s) URL."""
    if " " in url or not url.isprintable():
        return None
    try:
        parts = urlsplit(url)
        return parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        return None


def is_loopback(url: str) -> bool:
    address = _literal_address(url)
    return address.is_loopback if address else host_of(url) == "localhost"


def is_private(url: str) -> bool:
    """Judged on the text alone, since names are never resolved. Loopback does not count."""
    address = _literal_address(url)
    return address is not None and not address.is_global and not address.is_loopback


def _literal_address(url: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host_of(url) or "")
    except ValueError:
        return None


def post(url: str, message: SignedRequest, timeout: float) -> AttemptResult:
    if not is_loopback(url):
        raise ValueError(f"The simulator only sends to loopback addresses, not to {url!r}.")
    try:
        return _exchange(url, message, timeout)
    except TimeoutError:
        return AttemptResult(failure="timeout")
    except ConnectionRefusedError:
        return AttemptResult(failure="refused")
    except ssl.SSLError:
        return AttemptResult(failure="tls")
    except (OSError, HTTPException):
        return AttemptResult(failure="reset")


def _exchange(url: str, message: SignedRequest, timeout: float) -> AttemptResult:
    # http.client knows nothing of proxies or redirects, so the request cannot leave this host.
    parts = urlsplit(url)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    with closing(connect(parts.hostname or "", parts.port or connect.default_port, timeout=timeout)) as link:
        link.request("POST", quote(target, safe="/?&=%:@+,;"), message.body, message.headers)
        response = link.getresponse()
        return AttemptResult(response.status, response.read(REPLY_LIMIT).decode(errors="replace"))
