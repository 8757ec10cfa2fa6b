"""A public URL with a path. `tests/server` has the real proxies."""

import re

import pytest

from dashboard.monitoring.alerts import evaluation
from tests.support.visitor import PASSWORD, Visitor

ADMIN = {"email": "admin@example.com", "password": PASSWORD}
LINKING = ("href", "src", "action", "formaction", "hx-get", "hx-post", "data-live", "data-rows-at")


@pytest.fixture
def admin_at(app, admin, start_app, settings):
    def sign_in(path):
        visitor = Visitor(start_app(settings.model_copy(update={"public_url": f"http://localhost{path}"})))
        assert visitor.get(f"{path}/login").press("Sign in", **ADMIN).url == f"{path}/"
        return visitor

    return sign_in


@pytest.mark.scale
def test_no_page_leads_out_of_the_path(admin_at, mirror, sim, ish, shop, receiver):
    ish.add_delivery(shop)
    receiver.fail()
    ish.emit()
    for _ in range(2):
        sim.advance(70)
        mirror.sync()
        evaluation.evaluate()
    mirror.rotate(shop)
    mirror.start_job()
    admin, waiting, visited = admin_at("/ops"), ["/ops/"], {}

    while waiting:
        url = waiting.pop()
        if (kind := re.sub(r"\?.*|[0-9a-f-]{36}", "", url)) in visited:
            continue
        visited[kind] = page = admin.get(url)
        links = [tag[name] for name in LINKING for tag in page.soup.select(f"[{name}^='/']")]
        assert (page.status, [each for each in links if not each.startswith("/ops/")]) == (200, []), url
        waiting += [tag["href"] for tag in page.soup.select("a[href^='/']")]

    assert {"/ops/alerts/1", "/ops/jobs/1", "/ops/rotations/1", "/ops/users"} < set(visited)


@pytest.mark.parametrize("path", ["/alerts", "/endpoints", "/static"])
def test_a_path_may_be_the_name_of_a_page(admin_at, mirror, shop, path):
    mirror.sync()
    admin = admin_at(path)
    admin.client.set_cookie("hookwatch", admin.client.get_cookie("hookwatch", path=path).value)

    for page in ("/", "/alerts", "/alerts/rules", f"/endpoints/{shop.id}", "/static/icon.svg"):
        kept, stripped = admin.get(path + page), admin.get(page)
        assert (kept.status, stripped.status, kept.texts("h1")) == (200, 200, stripped.texts("h1"))


@pytest.mark.parametrize("target", ["", "/", "/operations", "https://elsewhere.example.com/"])
def test_signing_in_never_leads_to_a_neighbour_on_the_same_host(admin_at, target):
    assert admin_at("/ops").send("GET", "/ops/login", query_string={"next": target}).location == "/ops/"


def test_an_invitation_names_the_public_url_once(admin_at):
    page = (
        admin_at("/ops")
        .get("/ops/users")
        .press("Add and show their link", email="new@example.com", role="viewer")
    )

    assert "http://localhost/ops/welcome/" in page.html


@pytest.mark.parametrize("sender", ["cross-site", "same-site"])
def test_a_form_from_another_site_is_refused_even_with_a_good_token(viewer, sender):
    form = {"csrf_token": viewer.get("/account").csrf_token}

    assert viewer.send("POST", "/logout", data=form, headers={"Sec-Fetch-Site": sender}).status_code == 403
    assert viewer.get("/account").url == "/account"
