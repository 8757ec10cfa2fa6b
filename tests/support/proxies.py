"""Real nginx and real Caddy on loopback, with a certificate that is made for the test."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.manual import ROOT
from tests.support.processes import http
from tests.support.waiting import wait_until

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {locations}
    }}
}}
"""
CADDY_OPTIONS = "auto_https off\nskip_install_trust\ndefault_bind 127.0.0.1"


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is not installed"
    return found


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


class Proxy:
    """Listens at `site`, and where it is told to at `second_site`, until the block ends."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.port, second = free_ports(2)
        self.site, self.second_site = (f"https://127.0.0.1:{port}" for port in (self.port, second))
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        self._make_certificate()

    def client(self):
        session = http()
        session.verify = str(self.certificate)
        return session

    def nginx(self, locations):
        (config := self.folder / "nginx.conf").write_text(NGINX.format(port=self.port, locations=locations))
        return self._running([program("nginx"), "-p", self.folder, "-c", config, "-e", "stderr"])

    def caddy(self, directives):
        site = f"{self.site} {{\ntls {self.certificate} {self.key}\n{directives}\n}}\n"
        (config := self.folder / "Caddyfile").write_text(f"{{\nadmin off\n{CADDY_OPTIONS}\n}}\n{site}")
        return self._running([program("caddy"), "run", "--config", config])

    def of_compose(self, upstream, dotenv):
        """The compose file's own command, with its environment and its mounted files."""
        service = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["proxy"]
        mounts = (each.split(":") for each in service["volumes"])
        outside = {inside: ROOT / source for source, inside, *_ in mounts} | {"web:8000": upstream}
        given = dotenv | {"CADDY_OPTIONS": CADDY_OPTIONS, "CADDY_TLS": f"{self.certificate} {self.key}"}
        environment = {
            name: re.sub(r"\$\{(\w+):-(.*?)\}", lambda found: given.get(found[1]) or found[2], value)
            for name, value in service["environment"].items()
        }
        return self._running([outside.get(word, word) for word in service["command"]], **environment)

    @contextmanager
    def _running(self, command, **environment):
        log = self.folder / "log"
        environment |= {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        with log.open("w") as output:
            process = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=output, stderr=output
            )
        try:
            wait_until(lambda: process.poll() is not None or self._listens())
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.kill()
            process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _make_certificate(self):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name, day = x509.Name.from_rfc4514_string("CN=127.0.0.1"), timedelta(days=1)
        certificate = (
            x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
            .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
            .sign(key, hashes.SHA256())
        )
        self.certificate.write_bytes(certificate.public_bytes(Encoding.PEM))
        self.key.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
