"""Reads the web addresses that people type."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import HttpUrl, ValidationError


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def web_address(text: str) -> HttpUrl:
    try:
        return HttpUrl(text.strip())
    except ValidationError:
        raise ValueError("must be an address that starts with https://") from None


def root_address(text: str) -> str:
    """An address that paths are added to, in its one spelling."""
    url = web_address(text)
    if url.username or url.password or url.query or url.fragment:
        raise ValueError("must not hold a user name, a password, a query or a fragment")
    return str(url).rstrip("/?#")


def provider_address(text: str) -> str:
    """A root address that is safe to send a password to."""
    url = root_address(text)
    if url.startswith("http:") and not is_loopback(url):
        raise ValueError("must start with https:// (http:// is for loopback only)")
    return url
