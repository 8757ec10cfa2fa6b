"""The page that lists every secret."""

from datetime import timedelta


def test_every_secret_has_its_age_and_due_date(sim, ish, mirror, shop, viewer):
    own = ish.add_endpoint("https://hookwatch.example.com/hooks/abc")
    ish.deactivate(ish.add_endpoint("https://old.example.com/hooks"))
    mirror.sync()
    now = sim.clock.now()
    capture = mirror.endpoint(own)
    capture.is_capture, capture.secret_set_at = True, now - timedelta(days=91)

    first, second, third = viewer.get("/secrets").texts("tbody tr")

    assert first.startswith("capture at hookwatch.example.com 91 d")
    assert first.endswith(f"{now - timedelta(days=1):%F} Overdue")
    assert second.startswith("shop.example.com/hooks at least")
    assert second.endswith(f"{now + timedelta(days=90):%F} or earlier")
    assert third.endswith("Not in use")


def test_the_page_leads_to_a_rotation_and_shows_no_secret(mirror, shop, operator):
    mirror.sync()
    checklist = operator.get("/secrets").press("Rotate secret")
    checklist.press("Rotate now", check=["store", "deploy"])

    page = operator.get("/secrets")

    assert shop.secret not in page.html
    assert page.follow("Open the checklist").url == checklist.url
