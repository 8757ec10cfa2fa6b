"""Reading the addresses that people type."""

import pytest

from dashboard.core.addresses import provider_address, receiver_address, root_address


@pytest.mark.parametrize("read", [root_address, provider_address, receiver_address])
@pytest.mark.parametrize(
    ("typed", "mistake"),
    [
        ("a.example.com", "starts with https://"),
        ("https://https://a.example.com/", "twice"),
        ("HTTPS://http//a.example.com/", "twice"),
        ("https://a.example,com/", "a comma in its host name"),
        ("https://a.example.com;/", "“;” in its host name"),
        ("https://a..example.com/", "two dots in a row"),
        ("https://.example.com/", "starts with a dot"),
        ("https://a-.example.com/", "a dash"),
        ("https://a.example.com/my hooks", "a space"),
        ("https://a.example.com:99999/", "a port"),
        ("https://a.example.com:0/", "a port"),
        ("https://me:hunter2", "a port"),
        ("https://", "no valid host name"),
        ("https://[::1/", "a port|no valid host name"),
    ],
)
def test_each_mistake_is_named_and_no_password_is_repeated(read, typed, mistake):
    with pytest.raises(ValueError, match=mistake) as refused:
        read(typed)

    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    "url",
    [
        "https://me:p%40ss@a.example.com:8443/hooks?next=https://b.example.com",
        "https://my_app.example.com./",
        "https://[2001:db8::1]:8443/",
        "http://localhost:9000/",
        "http://127.0.0.1:9000/",
        "http://[::1]:9000/",
    ],
)
def test_an_unusual_receiver_is_taken_as_typed(url):
    assert receiver_address(f" {url}\n") == url


def test_a_setting_may_name_a_host_on_its_own_network():
    assert root_address("http://hookwatch:8000/") == "http://hookwatch:8000"
