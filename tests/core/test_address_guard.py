from ipaddress import ip_address

import pytest

from dashboard import settings
from dashboard.core.address_guard import Danger, danger, read_hosts
from dashboard.core.errors import BadInput

PUBLIC = ["93.184.215.14", "2606:2800:21f:cb07::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]
NOT_PUBLIC = {
    "loopback": ["127.0.0.1", "127.8.9.10", "::1"],
    "private": ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "fd00::1", "fec0::1"],
    "link-local": ["169.254.1.1", "fe80::1"],
    "shared or reserved": ["100.64.0.1", "198.18.0.1", "240.0.0.1", "255.255.255.255", "0.0.0.0", "::"],
    "multicast": ["224.0.0.1", "ff0e::1"],
    "IPv4 inside IPv6": [
        "::ffff:127.0.0.1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
}


def judge(*addresses, scheme="https", host="shop.example.com", listed=(), **options):
    return danger(scheme, host, map(ip_address, addresses), listed, **options)


@pytest.mark.parametrize("address", PUBLIC)
def test_https_to_a_public_address_passes(address):
    assert judge(address) is None


@pytest.mark.parametrize("address", [each for kind in NOT_PUBLIC.values() for each in kind])
def test_any_other_address_is_refused_even_beside_a_public_one_unless_the_host_is_listed(address):
    assert judge(address) is judge(PUBLIC[0], address) is Danger.NOT_PUBLIC
    assert judge(address, listed=["shop.example.com"]) is None


def test_plain_http_needs_a_listed_host():
    assert judge(PUBLIC[0], scheme="http") is Danger.PLAIN_HTTP
    assert judge(PUBLIC[0], scheme="http", listed=["shop.example.com"]) is None


def test_a_listed_host_stands_for_itself_alone_in_any_spelling():
    listed = read_hosts(" Shop.Example.com.,  [0:0::1]\n10.0.0.1").split()

    assert [judge("::1", host=host, listed=listed) for host in ("SHOP.example.com.", "[::1]")] == [None, None]
    for host in ("eu.shop.example.com", "example.com", "shop.example.com.example.net", "other.example.com"):
        assert judge("10.0.0.1", host=host, listed=listed) is Danger.NOT_PUBLIC


def test_the_list_can_be_the_only_hosts():
    assert judge(PUBLIC[0], only_listed=True) is Danger.NOT_LISTED
    assert judge(PUBLIC[0], only_listed=True, listed=["shop.example.com"]) is None


@pytest.mark.parametrize("text", ["http://localhost", "localhost:3000", "*.example.com", "10.0.0.0/8"])
def test_a_setting_that_would_never_match_is_refused(text, tmp_path):
    with pytest.raises(BadInput, match="HOOKWATCH_REPLAY_HOSTS takes host names and addresses"):
        settings.load({"HOOKWATCH_REPLAY_HOSTS": text}, tmp_path / ".env")
