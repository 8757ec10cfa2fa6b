"""The guard and the pinned connection, against listeners of the test's own on loopback."""

import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dashboard.operations.recovery.replayer import posting
from dashboard.operations.recovery.replayer.posting import HostRefused, locate
from dashboard.providers.errors import Unanswered, Unreachable

HOST = "shop.test"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class Raw:
    """Accepts connections, keeps the head of each request, and lets `answer` write to the socket."""

    def __init__(self, answer, tls):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port = self.socket.getsockname()[1]
        self.connections, self.requests = 0, []
        self.closed = threading.Event()
        threading.Thread(target=self._serve, args=(answer, tls), daemon=True).start()

    def _serve(self, answer, tls):
        while not self.closed.is_set():
            try:
                with self.socket.accept()[0] as plain:
                    self.connections += 1
                    with tls.wrap_socket(plain, server_side=True) if tls else plain as connection:
                        request = b""
                        while not request.endswith(b"{}") and (piece := connection.recv(4096)):
                            request += piece
                        self.requests.append(request.decode())
                        answer(connection) if callable(answer) else connection.sendall(answer)
            except OSError:
                continue


@pytest.fixture
def listen():
    opened = []

    def start(answer=OK, tls=None):
        opened.append(Raw(answer, tls))
        return opened[-1]

    yield start
    for each in opened:
        each.closed.set()
        each.socket.shutdown(socket.SHUT_RDWR)
        each.socket.close()


@pytest.fixture(autouse=True)
def look_ups(monkeypatch):
    """Every name is this machine. Keeps the names that were asked for."""
    asked = []
    monkeypatch.setattr(posting, "resolve", lambda host: asked.append(host) or [ip_address("127.0.0.1")])
    return asked


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """A server's TLS settings, with a certificate for HOST that the system is told to trust."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False)
    pem = serialization.Encoding.PEM
    (path := tmp_path / "shop.pem").write_bytes(
        certificate.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def post(listener, url="http://shop.test:%d/hooks"):
    return locate(url % listener.port, [HOST, "other.test"]).post({}, b"{}")


@pytest.mark.parametrize(
    "url", ["http://127.0.0.1", "https://127.0.0.1", "https://2130706433", f"https://{HOST}"]
)
def test_an_unlisted_host_gets_no_connection_and_the_refusal_names_the_setting(listen, url):
    listener = listen()

    with pytest.raises(HostRefused, match="HOOKWATCH_REPLAY_HOSTS"):
        locate(f"{url}:{listener.port}/hooks", []).post({}, b"{}")
    assert listener.connections == 0


def test_a_host_that_is_refused_whatever_its_address_is_not_looked_up(look_ups):
    for url, only_listed in ((f"http://{HOST}/", False), (f"https://{HOST}/", True)):
        with pytest.raises(HostRefused):
            locate(url, [], only_listed=only_listed)
    assert look_ups == []


def test_the_name_is_looked_up_once_and_the_request_keeps_it(listen, look_ups):
    listener = listen()
    destination = locate(f"http://ana:p%40ss@{HOST}:{listener.port}/hooks?key=1", [HOST])

    answers = [destination.post({"X-Test": "1"}, b"{}") for _ in range(2)]

    assert (look_ups, [(each.status, each.start) for each in answers]) == ([HOST], [(200, b"ok")] * 2)
    lines = listener.requests[0].splitlines()
    assert lines[0] == "POST /hooks?key=1 HTTP/1.1"
    assert {f"Host: {HOST}:{listener.port}", "X-Test: 1", "authorization: Basic YW5hOnBAc3M="} <= set(lines)


def test_the_certificate_is_checked_against_the_name_and_not_the_address(listen, certified):
    listener = listen(tls=certified)
    assert post(listener, "https://shop.test:%d/").status == 200

    with pytest.raises(Unreachable, match=r"certificate of other\.test is not valid"):
        post(listener, "https://other.test:%d/")
    assert len(listener.requests) == 1


def test_neither_a_redirect_nor_the_environments_proxy_is_followed(listen, monkeypatch):
    elsewhere = listen()
    url = f"http://127.0.0.1:{elsewhere.port}/"
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, url)
    monkeypatch.delenv("no_proxy", raising=False)

    answer = post(listen(f"HTTP/1.1 307 Moved\r\nLocation: {url}\r\nContent-Length: 0\r\n\r\n".encode()))

    assert (answer.status, elsewhere.connections) == (307, 0)


def test_only_the_start_of_an_endless_reply_is_read(listen):
    def endless(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            connection.sendall(b"x" * 65536)

    assert post(listen(endless)).start == b"x" * posting.REPLY_BYTES


def test_a_status_counts_even_if_its_body_breaks_off(listen):
    answer = post(listen(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"))

    assert (answer.status, answer.start) == (200, b"half")


def test_a_reply_that_trickles_for_ever_is_given_up(listen, monkeypatch):
    def trickle(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not listener.closed.wait(0.02):
            connection.sendall(b"x")

    monkeypatch.setattr(posting, "REPLY_SECONDS", 0.5)
    with pytest.raises(Unanswered, match="did not answer"):
        post(listener := listen(trickle))


@pytest.mark.parametrize("answer", [b"", b"not HTTP at all\r\n\r\n"])
def test_a_request_that_left_and_got_no_status_is_in_doubt_and_is_not_sent_again(listen, answer):
    with pytest.raises(Unanswered, match="connection broke"):
        post(listener := listen(answer))
    assert listener.connections == 1


def test_a_closed_port_proves_that_nothing_was_sent():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match="was not sent"):
            locate(f"http://{HOST}:{bound.getsockname()[1]}/", [HOST]).post({}, b"{}")
