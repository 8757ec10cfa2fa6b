"""Each answer lands in the right class: not sent, refused, asked to wait, or perhaps carried out."""

import ssl
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dashboard.providers import transport
from dashboard.providers.errors import RateLimited, Rejected, SignInRefused, Unanswered, Unreachable
from dashboard.providers.registry import PROVIDERS

PAGE = b"<html><body>Access denied</body></html>"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)

each_provider = pytest.mark.parametrize("name", PROVIDERS)


def http_date(moment):
    return format_datetime(moment, usegmt=True)


@each_provider
@pytest.mark.parametrize("status", [408, 499])
def test_a_gateway_that_stopped_waiting_leaves_a_change_unknown(client_of, answering, name, status):
    server = answering(status, PAGE)

    with pytest.raises(Unanswered) as raised:
        client_of(name, server.url).rotate_secret("e")

    assert (raised.value.status, len(server.paths)) == (status, 1)


@each_provider
@pytest.mark.parametrize("seconds", [1, 120])
def test_a_503_pauses_the_budget_and_its_change_is_not_sent_again(
    client_of, answering, pauses, name, seconds
):
    server = answering(503, PAGE, {"Retry-After": seconds})

    with pytest.raises(Unanswered) as raised:
        client_of(name, server.url).rotate_secret("e")

    assert (raised.value.status, raised.value.seconds) == (503, seconds)
    assert (pauses, len(server.paths)) == ([seconds], 1)


@each_provider
@pytest.mark.parametrize("status", [403, 429, 503])
def test_a_read_or_sign_in_that_is_asked_to_wait_is_a_wait(client_of, answering, pauses, name, status):
    server = answering(status, {"statusCode": status, "message": "Out of quota."}, {"Retry-After": 120})

    with pytest.raises(RateLimited, match="a pause of 120 s") as raised:
        client_of(name, server.url, token=None).check()

    assert (raised.value.status, raised.value.seconds, pauses) == (status, 120, [120])


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (http_date(LONG_AGO + timedelta(seconds=90)), 90),
        (http_date(LONG_AGO - timedelta(seconds=90)), 0),
        ("9" * 400, 3600),
        ("soon", 1),
        ("-5", 1),
    ],
    ids=["date", "past", "huge", "word", "negative"],
)
def test_retry_after_is_measured_by_the_senders_clock(client_of, answering, value, seconds):
    server = answering(429, b"", {"Retry-After": value, "Date": http_date(LONG_AGO)})

    with pytest.raises(RateLimited) as raised:
        client_of("ishtaran", server.url).redeliver("d")

    assert raised.value.seconds == seconds


def test_a_date_in_a_reply_that_has_none_is_measured_by_our_clock(client_of, answering):
    server = answering(429, b"", {"Retry-After": http_date(datetime.now(UTC) + timedelta(minutes=30))})

    with pytest.raises(RateLimited) as raised:
        client_of("ishtaran", server.url).redeliver("d")

    assert 1500 < raised.value.seconds <= 1800


@each_provider
@pytest.mark.parametrize(
    ("status", "body"),
    [(400, PAGE), (401, PAGE), (403, PAGE), (404, PAGE), (403, {"status": 403, "error": "No"})],
)
@pytest.mark.parametrize("token", [None, "token"])
def test_a_gateways_refusal_is_not_the_providers(client_of, answering, name, status, body, token):
    with pytest.raises(Unreachable, match=f"a gateway .* in its place .{status}."):
        client_of(name, answering(status, body).url, token).check()


@pytest.mark.parametrize(
    ("name", "status", "body", "kind"),
    [
        ("ishtaran", 200, {"success": False, "errorCode": "LOCKED-1"}, SignInRefused),
        ("ishtaran", 401, {"success": False, "errorCode": "LOCKED-1"}, SignInRefused),
        ("ishtaran", 404, {"status": 404, "code": "LOCKED-1"}, Unreachable),
        ("ishtaran", 500, {"status": 500, "code": "LOCKED-1"}, Unreachable),
        ("ari", 401, {"error_code": "LOCKED-1", "detail": "No."}, SignInRefused),
        ("ari", 403, {"error_code": "LOCKED-1", "detail": "No."}, Rejected),
        ("ari", 400, {"error_code": "LOCKED-1", "detail": "No."}, Rejected),
    ],
)
def test_the_providers_error_code_is_shown(client_of, answering, name, status, body, kind):
    with pytest.raises(kind, match=r"The error code is LOCKED-1\.") as raised:
        client_of(name, answering(status, body).url, token=None).rotate_secret("e")

    assert (raised.value.status, raised.value.code) == (status, "LOCKED-1")


@pytest.mark.parametrize("body", [{"error_code": "\x1b[2J", "detail": ["x"]}, {"detail": "a\x1b[2J\ud800"}])
def test_an_odd_error_is_still_plain_text(client_of, answering, body):
    with pytest.raises(Rejected) as raised:
        client_of("ari", answering(400, body).url).rotate_secret("e")

    assert str(raised.value).isprintable()


def test_aris_gateway_refuses_a_key_in_its_own_words(client_of, answering):
    with pytest.raises(SignInRefused):
        client_of("ari", answering(401, {"statusCode": 401, "message": "Access denied."}).url).check()


def test_a_403_from_ishtaran_names_the_role_to_give(client_of, answering):
    with pytest.raises(Rejected, match="give the Member the role Admin"):
        client_of("ishtaran", answering(403).url).redeliver("d")


@each_provider
def test_a_list_with_no_content_is_empty(client_of, answering, name):
    assert client_of(name, answering(204).url).check() == []


@pytest.mark.parametrize(
    "body",
    [{"active": [], "suspended": []}, {"errors": []}, {"error_code": "X", "data": []}, {"data": {}}, 5],
)
def test_aris_list_in_any_other_shape_is_named_and_never_empty(client_of, answering, body):
    with pytest.raises(Unanswered, match=r"ARi listed its webhooks as .*, and not as one array"):
        client_of("ari", answering(200, body).url).check()


def read_to_the_end(client):
    while client.recv(65_536):
        pass


@pytest.mark.parametrize(
    "handle",
    [lambda client: client.recv(65_536), lambda client: client.sendall(b"HTTP/1.1 400\r\n"), read_to_the_end],
    ids=["closes", "is not TLS", "stalls"],
)
def test_a_failed_handshake_has_sent_nothing(client_of, listening, monkeypatch, handle):
    monkeypatch.setattr(transport, "CONNECT_SECONDS", 0.3)

    with pytest.raises(Unreachable, match="while it was being set up"):
        client_of("ishtaran", f"https://127.0.0.1:{listening(handle)}").rotate_secret("e")


@pytest.fixture
def certificate(tmp_path):
    """The path of a self-signed certificate for 127.0.0.1, with its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, LONG_AGO, LONG_AGO.replace(year=2100))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem))
    return str(path)


@pytest.fixture
def over_tls(client_of, listening, certificate):
    """A client of a server that reads one request, and sends `reply`."""

    def connect(reply, trusted=True):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)

        def handle(client):
            with context.wrap_socket(client, server_side=True) as secured:
                secured.recv(65_536)
                secured.sendall(reply)

        provider = client_of("ishtaran", f"https://127.0.0.1:{listening(handle)}")
        provider.http.session.verify = certificate if trusted else True
        return provider

    return connect


def test_a_reply_over_tls_is_read_and_counted(over_tls):
    reply = b'HTTP/1.1 200 OK\r\nContent-Length: 27\r\n\r\n{"webhookDeliveryId":"new"}'
    provider = over_tls(reply)

    assert (provider.redeliver("d"), provider.http.cost.bytes) == ("new", len(reply))


def test_a_reply_lost_after_the_handshake_leaves_a_change_unknown(over_tls):
    with pytest.raises(Unanswered):
        over_tls(b"").rotate_secret("e")


def test_an_untrusted_certificate_is_named(over_tls):
    with pytest.raises(Unreachable, match="certificate is not trusted"):
        over_tls(b"", trusted=False).rotate_secret("e")


@pytest.mark.parametrize(
    ("reply", "words"),
    [(b"HTTP/1.1 403 No\r\n\r\n", "proxy refused"), (b"HTTP/1.1 200 OK\r\n\r\n", "set up")],
)
def test_a_tunnel_that_fails_has_sent_nothing(client_of, listening, reply, words):
    port = listening(lambda client: (client.recv(65_536), client.sendall(reply)))
    provider = client_of("ishtaran", f"https://127.0.0.1:{port}")
    provider.http.session.proxies = {"https": f"http://127.0.0.1:{port}"}

    with pytest.raises(Unreachable, match=words):
        provider.rotate_secret("e")
