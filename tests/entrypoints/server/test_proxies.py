"""`hookwatch serve` behind real proxies, over TLS."""

import re
import time
from urllib.parse import urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup

from dashboard.accounts import actions, tokens
from dashboard.accounts.models import Role
from dashboard.mirror.events.models import Event
from dashboard.simulator.signing import sign_ishtaran
from tests.support.manual import DOCS
from tests.support.proxies import Proxy
from tests.support.visitor import PASSWORD

pytestmark = [pytest.mark.engines("sqlite"), pytest.mark.real_clock]

BODY = b'{"SettlementId":"s-1"}'
[DOCUMENTED] = re.findall(r"location / \{.*?\}", (DOCS / "deployment.md").read_text(), re.DOTALL)


@pytest.fixture
def proxy(tmp_path):
    return Proxy(tmp_path / "proxy")


@pytest.fixture
def serve(installation):
    """Returns the host and port that a proxy passes requests to."""

    def start(**settings):
        server = installation.start(
            "serve", "--port=0", "--no-worker", HOOKWATCH_TRUSTED_PROXIES="1", **settings
        )
        return server.printed(r"Listening on http://(\S+)")

    return start


@pytest.fixture
def use_it(proxy, mirror, ish, shop):
    """Does what a person, a script and a provider do, at the addresses that they were given."""
    dead = ish.add_delivery(shop)
    mirror.sync()
    actions.add_user("ana@example.com", Role.OPERATOR, PASSWORD, "test")
    bearer = {"Authorization": f"Bearer {tokens.create('script', Role.ADMIN, 'test')}"}
    client = proxy.client()

    def as_a_person(root):
        place = f"{root}/dead-letters?eventType=settlement.executed"
        sign_in = client.get(place)
        assert sign_in.url.startswith(f"{root}/login?")
        form = {
            "email": "ana@example.com",
            "csrf_token": soup(sign_in).select_one("[name=csrf_token]")["value"],
        }
        sent_from = {"Referer": sign_in.url, "Sec-Fetch-Site": "same-origin"}
        refused = client.post(sign_in.url, form | {"password": "wrong"}, headers=sent_from)
        assert "The email or the password is wrong" in refused.text
        page = client.post(refused.url, form | {"password": PASSWORD}, headers=sent_from)
        assert page.url == place
        assert [(each.path, each.secure) for each in client.cookies] == [(urlsplit(root).path or "/", True)]

        for asset in soup(page).select("script[src], link[href]"):
            assert client.get(urljoin(place, asset.get("src") or asset["href"])).status_code == 200
        live = urljoin(place, soup(page).select_one("#live")["data-live"])
        assert dead.id in client.get(live, headers={"HX-Request": "true"}).text
        assert dead.id in client.get(urljoin(place, soup(page).select_one("[href*='.csv']")["href"])).text
        assert "Overview" in soup(client.get(root)).title.text

    def as_a_script(root):
        missing = client.get(f"{root}/api/v1/nothing")
        assert (missing.status_code, missing.headers["Content-Type"]) == (404, "application/problem+json")
        job = client.post(f"{root}/api/v1/redeliveries", json={"ids": [dead.id]}, headers=bearer)
        assert client.get(urljoin(root, job.headers["Location"]), headers=bearer).json()["total"] == 1
        assert client.get(f"{root}/api/v1/openapi.json", headers=bearer).json()["servers"] == [{"url": root}]

    def as_a_provider(root, capture_root):
        assert client.post(f"{root}/api/v1/captures", json={"provider": "ishtaran"}, headers=bearer).ok
        capture = ish.endpoints()[-1]
        assert capture.url.startswith(f"{capture_root}/hooks/")
        message = sign_ishtaran(capture.secret, int(time.time()), BODY, dead.id)
        assert client.post(capture.url, BODY, headers=message.headers).status_code == 200
        assert [event.body for event in mirror.all(Event)] == [BODY]

    def use(root, capture_root=None):
        as_a_person(root)
        as_a_script(root)
        as_a_provider(root, capture_root or root)

    return use


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


@pytest.mark.parametrize(
    ("path", "location"),
    [
        ("", DOCUMENTED),
        ("", "location / { proxy_pass http://127.0.0.1:8000; proxy_set_header X-Forwarded-Proto https; }"),
        ("/ops", "location /ops/ { proxy_pass http://127.0.0.1:8000; }"),
        ("/ops", "location /ops/ { proxy_pass http://127.0.0.1:8000/; }"),
    ],
    ids=["as documented", "rewriting Host", "keeping the path", "stripping the path"],
)
def test_it_works_behind_nginx(proxy, use_it, serve, path, location):
    upstream = serve(HOOKWATCH_PUBLIC_URL=proxy.site + path)

    with proxy.nginx(location.replace("127.0.0.1:8000", upstream)):
        use_it(proxy.site + path)


def test_it_works_behind_a_caddy_that_strips_the_path_and_rewrites_host(proxy, use_it, serve):
    upstream = serve(HOOKWATCH_PUBLIC_URL=f"{proxy.site}/team/ops")
    passing = f"reverse_proxy {upstream} {{\nheader_up Host {upstream}\n}}"

    with proxy.caddy(f"handle_path /team/ops* {{\n{passing}\n}}"):
        use_it(f"{proxy.site}/team/ops")


@pytest.mark.parametrize(
    ("public", "capture"),
    [("{site}/", ""), ("{site}/ops", "{site}/in/"), ("{site}/ops/", "{second_site}/in")],
)
def test_the_compose_file_runs_caddy_for_both_addresses(proxy, use_it, serve, public, capture):
    public, capture = public.format(**vars(proxy)), capture.format(**vars(proxy))
    dotenv = {"HOOKWATCH_PUBLIC_URL": public, "HOOKWATCH_CAPTURE_URL": capture}

    with proxy.of_compose(serve(**dotenv), dotenv):
        use_it(public.rstrip("/"), capture.rstrip("/"))
        if capture.startswith(proxy.second_site):
            assert proxy.client().get(f"{proxy.second_site}/ops/login").status_code == 404
