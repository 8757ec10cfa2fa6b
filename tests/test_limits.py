import re

import pytest

from dashboard.mirror.deliveries.models import Delivery
from dashboard.providers import arrays
from tests.support.visitor import Script

pytestmark = pytest.mark.engines("sqlite", "postgresql")

ODD = ["a\x00b", "9" * 30]
"""PostgreSQL can store neither the first in a text nor the second in an integer."""


def test_what_a_database_cannot_store_never_fails_a_form(mirror, admin, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    pages = [
        "/dead-letters",
        f"/deliveries/{dead.id}",
        "/users",
        "/tokens",
        "/audit",
        "/events",
        "/channels/new",
    ]
    forms = [(url, form) for url in pages for form in admin.get(url).soup.select("form")]
    assert len(forms) > 15

    for url, form in {form.get("action", url): (url, form) for url, form in forms}.values():
        if (action := form.get("action", url)) == "/logout":
            continue
        fields = {each["name"]: each.get("value", "") for each in form.select("[name]")}
        for name in fields.keys() - {"csrf_token"} | {"overriding"}:
            for value in ODD:
                place = "data" if form.get("method") == "post" else "query_string"
                reply = admin.send(
                    form.get("method", "get").upper(), action, **{place: fields | {name: value}}
                )
                assert reply.status_code < 500, (action, name)


def test_what_a_database_cannot_store_never_fails_the_api(app, mirror, ish, shop):
    ish.add_delivery(shop)
    mirror.sync()
    script = Script(app, "admin")

    for value in ODD:
        assert script.post("/api/v1/redeliveries", {"ids": [value]}).status_code in (400, 404)
        assert script.post("/api/v1/redeliveries", {"filter": {"eventType": value}}).status_code in (400, 404)
        assert script.get("/api/v1/deliveries", query_string={"cursor": value}).status_code == 400
        assert script.get("/api/v1/deliveries", query_string={"q": value}).json["items"] == []


def test_more_ids_than_a_statement_takes_are_looked_up(app, mirror, ish, shop):
    ish.add_delivery(shop)
    mirror.sync()

    reply = Script(app, "operator").post("/api/v1/redeliveries", {"ids": [f"id-{n}" for n in range(70_000)]})

    assert "No id can be used. 70,000 other words" in reply.json["detail"]


def test_a_long_or_odd_text_is_cut_and_its_delivery_kept(mirror, ish, shop):
    ish.add_delivery(shop, "💳" * 5000, last_error="\x00\ud83d é" + "💳" * 50_000)

    assert [done.error for done in mirror.sync()] == [None, None]

    [kept] = mirror.all(Delivery)
    assert (len(kept.event_type), len(kept.error.text)) == (200, 4000)
    assert re.fullmatch(r"\ufffd.*💳…", kept.error.text)


def test_a_row_past_the_limit_fails_the_pass_and_says_so(mirror, ish, shop):
    ish.add_delivery(shop, last_error="x" * (arrays.MAX_ROW_BYTES + 200_000))

    assert str(mirror.sync()[-1].error) == "Ishtaran sent a row of over 16 MB."
    assert not mirror.situation().all_clear
