"""Reads the web addresses that people type. An error never repeats one, since it may hold a password."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import HttpUrl, ValidationError

from dashboard.core.i18n import _


class BadAddress(ValueError):
    """A mistake in an address. A page shows its `sentence`."""

    def __init__(self, sentence: str) -> None:
        self.sentence = sentence

    def __str__(self) -> str:
        """The words that follow a setting's name, as the command line prints them in English."""
        return self.sentence.removeprefix("The URL ").removesuffix(".")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def web_address(text: str) -> HttpUrl:
    """Parse an address, or raise `BadAddress` with the mistake."""
    text = text.strip()
    if not re.match(r"https?:", text, re.IGNORECASE):
        raise BadAddress(_("The URL must be an address that starts with https://."))
    if re.match(r"https?:/*https?:?/", text, re.IGNORECASE):
        raise BadAddress(_("The URL has https:// or http:// twice."))
    if len(text.split()) > 1:
        raise BadAddress(_("The URL has a space in it."))
    if not _has_valid_port(text):
        raise BadAddress(_("The URL has a port that is not a number from 1 to 65535."))
    try:
        url = HttpUrl(text)
    except ValidationError as error:
        if error.errors()[0]["type"] == "url_too_long":
            raise BadAddress(_("The URL is too long.")) from None
        raise BadAddress(_("The URL has no valid host name.")) from None
    _check_host(url.host or "")
    return url


def root_address(text: str) -> str:
    """An address that paths are added to, in its one spelling."""
    url = web_address(text)
    if url.username or url.password or url.query or url.fragment:
        raise BadAddress(_("The URL must not hold a user name, a password, a query or a fragment."))
    return str(url).rstrip("/?#")


def provider_address(text: str) -> str:
    """A root address that is safe to send a password to."""
    return _encrypted(root_address(text))


def receiver_address(text: str) -> str:
    """An address that a provider can safely send payment events to, across the internet."""
    url = web_address(text)
    host = (url.host or "").removesuffix(".")
    if "." not in host and not _is_ipv6(host) and host != "localhost":
        raise BadAddress(
            _("The URL has a host name with no domain, such as .com, so a provider cannot reach it.")
        )
    if url.fragment is not None:
        raise BadAddress(_("The URL has a # in it, and what follows a # is never sent."))
    return _encrypted(str(url))


def _encrypted(url: str) -> str:
    if url.startswith("http:") and not is_loopback(url):
        raise BadAddress(
            _("The URL must start with https:// (http:// is not encrypted, so it is for loopback only).")
        )
    return url


def _has_valid_port(text: str) -> bool:
    """urlsplit would also raise for a bad host, and the two mistakes need different words."""
    authority = re.split(r"[/\\?#]", text.partition(":")[2].lstrip("/\\"))[0]
    port = authority.rpartition("@")[2].rpartition("]")[2].partition(":")[2]
    return not port or bool(re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) <= 65535)


def _check_host(host: str) -> None:
    """The parser has lowered its case and put it into ASCII, and lets through much that DNS does not."""
    if _is_ipv6(host):
        return
    if "," in host:
        raise BadAddress(_("The URL has a comma in its host name."))
    if odd := re.search(r"[^a-z0-9._-]", host):
        raise BadAddress(_("The URL has “%(character)s” in its host name.", character=odd[0]))
    if ".." in host:
        raise BadAddress(_("The URL has two dots in a row in its host name."))
    if host.startswith("."):
        raise BadAddress(_("The URL has a host name that starts with a dot."))
    if any(label.startswith("-") or label.endswith("-") for label in host.split(".")):
        raise BadAddress(_("The URL has a dash at the start or end of a part of its host name."))


def _is_ipv6(host: str) -> bool:
    return host.startswith("[")
