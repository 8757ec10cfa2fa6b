"""A real OpenID Connect provider on loopback, which uv runs in an environment of its own."""

import shutil
import subprocess
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from pydantic import SecretStr

from tests.support.manual import ROOT
from tests.support.processes import Process, http

PACKAGES = ["--from=oidc-provider-mock==0.3.4", "--with=authlib==1.5.2"]
"""It fails with the Authlib that Hookwatch uses."""
ROLES = "staff=viewer,help=support, on-call = Operator,platform=admin"


class IdentityProvider:
    def __init__(self, url):
        self.url = url

    @property
    def settings(self):
        client = {"oidc_client_id": "hookwatch", "oidc_client_secret": SecretStr("the client's secret")}
        return {"oidc_issuer": self.url, "oidc_roles": ROLES, **client}

    def describe(self, subject, **claims):
        http().put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def authorize(self, url, subject, **changed):
        """Signs in at the provider, and returns where it sends the browser. `changed` alters what it was asked."""
        parts = urlsplit(url)
        url = parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | changed)).geturl()
        return http().post(url, data={"sub": subject}, allow_redirects=False).headers["Location"]


@pytest.fixture(scope="session")
def identity_provider(tmp_path_factory):
    uv = shutil.which("uv", path=ROOT / ".tools/bin") or shutil.which("uv")
    assert uv, "The tests need uv. `make test` puts it in .tools/bin."
    log = tmp_path_factory.mktemp("identity-provider") / "log"
    command = [uv, "tool", "run", *PACKAGES, "oidc-provider-mock", "--port=0", "--require-nonce=true"]
    with log.open("w") as output:
        process = Process(subprocess.Popen(command, stdout=output, stderr=output), log)
    try:
        yield IdentityProvider(process.printed(r"running on (http://[\d.:]+)"))
    finally:
        process.stop()
