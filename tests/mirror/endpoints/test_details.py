"""An endpoint's name, owner and runbook."""

import pytest


@pytest.fixture
def form(mirror, shop, operator):
    mirror.sync()
    return operator.get(f"/endpoints/{shop.id}").follow("Edit details")


def test_a_name_shows_everywhere_and_its_own_page_keeps_the_url(ish, mirror, shop, form, viewer):
    saved = form.press(
        "Save", name="  Shop <b>\nEU ", owner="Payments", runbook_url=" HTTPS://wiki.example.com/a(b) "
    )
    assert saved.refusal is None
    ish.add_delivery(shop)
    mirror.sync()

    page = viewer.get(f"/endpoints/{shop.id}")
    assert page.texts("h1")[0].startswith("Shop <b> EU")
    assert f"URL {shop.url} Owner Payments" in page.text
    assert page.soup.select_one("a[rel=noreferrer]")["href"] == "https://wiki.example.com/a%28b%29"
    assert '"Shop <b> EU","Payments","https://wiki.example.com/a%28b%29"' in viewer.get("/endpoints.csv").html
    for path in ("/", "/endpoints", "/deliveries", "/dead-letters", "/reports"):
        assert "Shop <b> EU" in viewer.get(path).text


@pytest.mark.parametrize(
    "typed",
    [
        {"runbook_url": "javascript:alert(1)"},
        {"runbook_url": "wiki.example.com"},
        {"runbook_url": "https://me:password@wiki.example.com/"},
        {"runbook_url": "https://wiki.example.com/" + "a" * 500},
        {"name": "https://shop.example.com/?key=1"},
        {"name": "n" * 61},
        {"owner": "o" * 101},
    ],
)
def test_what_cannot_be_used_is_refused(form, mirror, typed):
    assert form.press("Save", **typed).refusal
    assert mirror.audit("endpoint.change_details") == []


def test_no_endpoint_can_pass_for_another(ish, mirror, form, operator):
    other = ish.add_endpoint("https://ledger.example.com/hooks")
    mirror.sync()
    operator.get(f"/endpoints/{other.id}/details").press("Save", name="Ledger")
    for name in ("LEDGER", "ledger.example.com/hooks"):
        assert "already has that name" in form.press("Save", name=name).refusal


def test_an_old_tab_changes_only_what_was_typed_in_it(mirror, shop, form):
    form.press("Save", name="Shop")
    form.press("Save", owner="Payments")
    assert "has changed" in form.press("Save", name="Store").refusal
    assert (mirror.endpoint(shop).name, mirror.endpoint(shop).owner) == ("Shop", "Payments")
