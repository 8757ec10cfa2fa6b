"""Decides whether Hookwatch may post to a URL that someone else has chosen. Nothing here touches the network."""

import re
from collections.abc import Collection, Iterable
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

IPAddress = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


class Danger(StrEnum):
    PLAIN_HTTP = "plain_http"
    NOT_PUBLIC = "not_public"
    NOT_LISTED = "not_listed"


def danger(
    scheme: str,
    host: str,
    addresses: Iterable[IPAddress],
    listed: Collection[str],
    *,
    only_listed: bool = False,
) -> Danger | None:
    """Why a host with these addresses is refused. One bad address is enough, whatever the others are."""
    if spell_host(host) in listed:
        return None
    if only_listed:
        return Danger.NOT_LISTED
    if scheme != "https":
        return Danger.PLAIN_HTTP
    return None if all(map(is_public, addresses)) else Danger.NOT_PUBLIC


def is_public(address: IPAddress) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


def spell_host(host: str) -> str:
    """A host name or an address, in its one spelling."""
    host = host.lower().removesuffix(".")
    try:
        return str(ip_address(host.removeprefix("[").removesuffix("]")))
    except ValueError:
        return host


def read_hosts(text: str) -> str:
    """A setting's hosts, spelled and separated by spaces. A ValueError has the words that follow the setting's name."""
    hosts = [spell_host(host) for host in text.replace(",", " ").split()]
    if not all(re.fullmatch(r"[a-z0-9._-]+|[0-9a-f.]*:[0-9a-f.]*:[0-9a-f:.]*", host) for host in hosts):
        raise ValueError("takes host names and addresses, with no scheme, port, path or wildcard")
    return " ".join(hosts)
