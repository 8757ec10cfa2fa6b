import pytest

from tests.support.visitor import Visitor


@pytest.mark.parametrize(("proxies", "address"), [(0, "127.0.0.1"), (1, "192.0.2.7")])
def test_a_forwarded_address_is_believed_only_from_a_trusted_proxy(
    mirror, start_app, settings, proxies, address
):
    visitor = Visitor(start_app(settings.model_copy(update={"trusted_proxies": proxies})))
    visitor.client.environ_base["HTTP_X_FORWARDED_FOR"] = "192.0.2.99, 192.0.2.7"

    visitor.sign_in("nobody@example.com")

    assert [str(entry.detail) for entry in mirror.audit("user.sign_in")] == [f"From {address}"]
