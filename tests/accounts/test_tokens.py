from datetime import timedelta

import pytest

from dashboard.accounts import queries
from dashboard.core import clock
from tests.support.visitor import Visitor

DAY = 24 * 3600


def call(app, token):
    return Visitor(app).send("GET", "/api/v1/endpoints", headers={"Authorization": f"Bearer {token}"})


def test_a_token_from_the_browser_expires_in_90_days(app, sim, admin):
    page = admin.get("/tokens")
    assert page.texts("[name=days] [selected]") == ["In 90 days"]
    [token] = page.press("Create token", name="a", role="viewer").texts(".handout code")
    [lasting] = page.press("Create token", name="b", role="viewer", days="0").texts(".handout code")
    sim.advance(90 * DAY - 1)
    assert call(app, token).status_code == 200
    last_use = clock.now()
    sim.advance(600)

    refused = call(app, token)

    assert (refused.status_code, call(app, lasting).status_code) == (401, 200)
    assert "expired at" in refused.json["detail"]
    assert queries.tokens()[0].used_at == last_use
    admin.sign_in("admin@example.com")
    assert ["Expired" in row for row in admin.get("/tokens").texts("tbody tr")] == [True, False]


def test_a_token_from_the_command_expires_only_if_asked_to(hookwatch):
    hookwatch("token", "create", "a", "--role=viewer")
    hookwatch("token", "create", "b", "--role=viewer", "--expires-in=7")

    assert [each.expires_at for each in queries.tokens()] == [None, clock.now() + timedelta(days=7)]


@pytest.mark.parametrize("days", ["0", "-1", "99999999999"])
def test_a_lifetime_has_limits(hookwatch, days):
    assert (
        "1 to 3,650 days" in hookwatch("token", "create", "a", "--role=viewer", f"--expires-in={days}").error
    )


def test_the_last_use_is_written_only_every_few_minutes(app, sim, hookwatch):
    token, started, written = hookwatch("token", "create", "a", "--role=viewer").out.strip(), clock.now(), []
    for _ in range(4):
        call(app, token)
        written.append((queries.tokens()[0].used_at - started).seconds)
        sim.advance(120)

    assert written == [0, 0, 0, 360]
