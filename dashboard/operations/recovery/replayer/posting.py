"""Posts to a receiver, at an address that the guard has passed. No proxy is used, and no redirect is followed."""

import http.client
import socket
import ssl
import time
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import unquote

import urllib3
from pydantic import HttpUrl
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.connection import HTTPConnection, HTTPSConnection

from dashboard.core import address_guard
from dashboard.core.address_guard import IPAddress
from dashboard.core.addresses import BadAddress, web_address
from dashboard.core.errors import UserError
from dashboard.operations.recovery.replayer import messages
from dashboard.providers.errors import Unanswered, Unreachable
from dashboard.providers.metering import Meter, metered
from dashboard.providers.transport import CONNECT_SECONDS

REPLY_SECONDS = 30.0
MOST_ADDRESSES = 4
REPLY_BYTES = 2048

_BROKEN = (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError)


class HostRefused(UserError):
    """Hookwatch will not post to this URL, or cannot find its host."""


class Answer(NamedTuple):
    status: int
    seconds: float
    start: bytes
    """Of the body."""
    headers: Mapping[str, str]


@dataclass
class Destination:
    """A URL, and the addresses that its host had when it was checked. The name is never looked up again."""

    url: HttpUrl
    addresses: list[IPAddress]

    def post(self, headers: Mapping[str, str], body: bytes) -> Answer:
        """Raises `Unreachable` if nothing was sent, and `Unanswered` if no status came back.

        Each request has a connection of its own: a kept one that turns out to be closed would leave it in doubt.
        """
        started_at, meter = time.monotonic(), Meter(REPLY_SECONDS, lambda _count: None)
        path = (self.url.path or "/") + (f"?{self.url.query}" if self.url.query else "")
        with meter.watching(), closing(self._connect()) as connection:
            try:
                connection.request(
                    "POST",
                    path,
                    body,
                    {**headers, **self._headers},
                    preload_content=False,
                    decode_content=False,
                )
                response = connection.getresponse()
            except _BROKEN:
                lost = messages.timed_out(REPLY_SECONDS) if meter.timed_out else messages.connection_broke()
                raise Unanswered(lost) from None
            seconds = time.monotonic() - started_at
            with closing(response):
                return Answer(response.status, seconds, _start_of(response), response.headers)

    def _connect(self) -> HTTPConnection:
        untrusted = False
        for address in self.addresses[:MOST_ADDRESSES]:
            connection = self._connection_to(str(address))
            try:
                connection.connect()
            except (*_BROKEN, ValueError) as error:
                connection.close()
                untrusted = untrusted or isinstance(error, ssl.SSLCertVerificationError)
            else:
                connection.timeout = REPLY_SECONDS
                return connection
        raise Unreachable((messages.untrusted if untrusted else messages.not_connected)(self._host))

    def _connection_to(self, address: str) -> HTTPConnection:
        port = self.url.port
        if self.url.scheme == "http":
            return metered(HTTPConnection)(address, port, timeout=CONNECT_SECONDS)
        tls: dict[str, Any] = {"server_hostname": self._host, "ssl_context": self._tls}
        return metered(HTTPSConnection)(address, port, timeout=CONNECT_SECONDS, **tls)

    @cached_property
    def _host(self) -> str:
        return address_guard.spell_host(self.url.host or "")

    @cached_property
    def _headers(self) -> dict[str, str]:
        url = self.url
        usual_port = url.port == {"http": 80, "https": 443}[url.scheme]
        user = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
        own = urllib3.make_headers(user_agent="hookwatch", basic_auth=None if user == ":" else user)
        return {
            **own,
            "Host": f"{url.host}" if usual_port else f"{url.host}:{url.port}",
            "Connection": "close",
        }

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Trusts the system's authorities, which may include a company's own, and the usual public ones."""
        context = ssl.create_default_context()
        context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
        return context


def locate(url: str, listed: Collection[str], *, only_listed: bool = False) -> Destination:
    """Check a URL, and resolve its host once. Raises `HostRefused`."""
    try:
        parsed = web_address(url)
    except BadAddress:
        raise HostRefused(messages.bad_url()) from None
    host = address_guard.spell_host(parsed.host or "")
    refused_unseen = address_guard.danger(parsed.scheme, host, [], listed, only_listed=only_listed)
    addresses = [] if refused_unseen else resolve(host)
    if danger := address_guard.danger(parsed.scheme, host, addresses, listed, only_listed=only_listed):
        raise HostRefused(messages.host_refused(host, danger))
    if not addresses:
        raise HostRefused(messages.host_not_found(host))
    return Destination(parsed, addresses)


def resolve(host: str) -> list[IPAddress]:
    """Every name under localhost is this machine, whatever a name server says (RFC 6761)."""
    if f".{host}".endswith(".localhost"):
        return [ip_address("127.0.0.1"), ip_address("::1")]
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(ip_address(address[0]) for *_, address in found))


def _start_of(response: urllib3.HTTPResponse) -> bytes:
    """The status has decided the outcome, so a body that breaks off changes nothing."""
    start = b""
    with suppress(*_BROKEN):
        while len(start) < REPLY_BYTES and (piece := response.read1(REPLY_BYTES - len(start))):
            start += piece
    return start
