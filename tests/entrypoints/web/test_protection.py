import re

import pytest

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.access import AuthMethod
from tests.support.visitor import PASSWORD, Script, Visitor


def routes(app):
    for rule in app.url_map.iter_rules():
        url = re.sub(r"<any\((\w+)[^>]*>", r"\1", rule.rule)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield rule.endpoint, method, re.sub(r"<[^>]+>", "1", url)


def guarded(app):
    return [
        (access.rule_of(name), method, url) for name, method, url in routes(app) if name not in access.PUBLIC
    ]


def test_only_the_short_list_is_public(app):
    stranger = Visitor(app)
    public = {url for name, _, url in routes(app) if name in access.PUBLIC}
    signing_in = {"/login", "/login/second-factor", "/login/sso", "/login/sso/callback", "/welcome/1"}
    assert public <= {*signing_in, "/healthz", "/readyz", "/static/1", "/hooks/1"}
    assert len(guarded(app)) > 50
    for _, method, url in guarded(app):
        reply = stranger.send(method, url)
        assert reply.status_code == 401 or reply.location.startswith("/login"), url


def test_a_viewer_can_post_to_nothing_but_their_own_affairs(app):
    open_to_viewers = {
        url for rule, method, url in guarded(app) if method == "POST" and rule.role is Role.VIEWER
    }

    own = {url for url in open_to_viewers if url.startswith("/account")}
    assert open_to_viewers - own <= {"/logout", "/doctor"}
    assert not any("1" in url for url in own), "an address under /account names nobody"


def test_a_route_that_names_no_role_is_closed(start_app, settings):
    app = start_app(settings)
    app.add_url_rule("/forgotten", "forgotten", lambda: "open")
    with app.app_context():
        assert Visitor.signed_in(app, "admin").get("/forgotten").status == 403


def test_every_form_needs_its_csrf_token(app, admin):
    posts = [
        url for rule, method, url in guarded(app) if method == "POST" and AuthMethod.SESSION in rule.auth
    ]
    assert "form has expired" in Visitor(app).request("POST", "/login").text
    for url in posts:
        assert "form has expired" in admin.request("POST", url).text, url


def test_a_cookie_does_not_open_the_api_nor_a_token_the_pages(app, admin):
    assert admin.get("/api/v1/deliveries").status == 401
    assert Script(app, "admin").get("/users").status_code == 303


def test_headers_forbid_inline_code_and_storing_pages(viewer):
    headers = viewer.get("/").response.headers

    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_an_https_address_turns_on_secure_cookies(app, start_app, settings):
    secure = start_app(settings.model_copy(update={"public_url": "https://hookwatch.example.com"}))

    assert "Secure; HttpOnly" in Visitor(secure).get("/login").response.headers["Set-Cookie"]


@pytest.mark.parametrize(
    "target",
    ["https://evil.example.com/x", "//evil.example.com/x", "/\\evil.example.com", "/\t/evil.example.com"],
)
def test_signing_in_never_leads_to_another_site(viewer, target):
    location = viewer.send("GET", "/login", query_string={"next": target}).location

    assert re.fullmatch(r"/(?![/\\]).*", location)


def test_an_ended_session_returns_to_the_same_place(sim, viewer):
    sim.advance(8 * 86_400)
    place = "/deliveries?status=retrying"
    refresh = viewer.get(
        "/sync/status", headers={"HX-Request": "true", "HX-Current-URL": f"http://localhost{place}"}
    )
    assert refresh.status == 401

    login = viewer.get(refresh.response.headers["HX-Redirect"])

    assert login.press("Sign in", email="viewer@example.com", password=PASSWORD).url == place


def test_the_probes_ignore_the_providers_trouble(app, mirror, ish):
    ish.password = "changed"
    mirror.sync()

    assert [Visitor(app).get(url).html for url in ("/healthz", "/readyz")] == ["ok\n"] * 2


def test_an_oversized_request_is_refused(operator):
    assert "over the limit of 1 MB" in operator.post("/jobs/ticked", ids="x" * 1_100_000).text


def test_provider_text_stays_text_on_every_page(mirror, operator, sim, ish, receiver):
    markup = "\"><img src=x onerror=alert(1)>'><img src=y>{{7*7}}"
    endpoint = ish.add_endpoint(f"https://shop.example.com/{markup}", receiver)
    dead, *_ = [ish.add_delivery(endpoint, markup, last_error=markup) for _ in range(3)]
    ish.add_delivery(endpoint).overrides = {"createdAt": markup}
    receiver.fail(error=markup)
    mirror.sync()
    preview, job = mirror.preview(), mirror.start_job()
    mirror.run_jobs()

    pages = [
        "/",
        "/endpoints",
        f"/endpoints/{endpoint.id}",
        f"/endpoints/{endpoint.id}/deactivate",
        "/deliveries",
    ]
    pages += [
        f"/deliveries/{dead.id}",
        "/dead-letters",
        f"/jobs/{job.id}",
        f"/jobs/{preview.id}",
        "/sync",
        "/audit",
    ]
    for url in pages:
        page = operator.get(url)
        assert "<img src=x" in page.text, url
        assert not page.soup.select("img, [onerror]"), url
