from datetime import timedelta
from urllib.parse import quote

import pytest

from dashboard.core.clock import rfc3339
from dashboard.core.messages import decode, encode
from dashboard.mirror.deliveries import queries
from dashboard.mirror.deliveries.descriptions import filter_message
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter

TOO_MANY = "A filter takes at most 100 values."


@pytest.fixture
def rows(mirror, sim, ish, shop):
    ledger = ish.add_endpoint("https://ledger.example.com/hooks")
    ago = lambda hours: sim.clock.now() - timedelta(hours=hours)  # noqa: E731
    rows = {
        "paid": ish.add_delivery(shop, "withdrawal.confirmed", 2, created_at=ago(1)),
        "dead": ish.add_delivery(
            shop, "withdrawal.failed", 4, last_error="CONEXÃO recusada 100%", created_at=ago(6)
        ),
        "cousin": ish.add_delivery(shop, "withdrawal_destination.registered", 2, created_at=ago(7)),
        "other": ish.add_delivery(ledger, "deposit.confirmed", 4, last_error="HTTP 503", created_at=ago(30)),
        "bare": ish.add_delivery(ledger, None, 2, created_at=ago(31)),
    }
    mirror.sync()
    return rows


def listed(page, rows):
    assert page.status == 200, page.text
    names = {row.id: name for name, row in rows.items()}
    return " ".join(names[id] for id in page.texts("tbody .id code"))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("eventType=&status=&endpoint=&q=", "paid dead cousin other bare"),
        ("eventType=withdrawal.*", "paid dead"),
        ("eventType=%20Withdrawal.Failed&eventType=deposit.confirmed", "dead other"),
        ("eventType=withdrawal.failed,%20deposit.*", "dead other"),
        ("eventType=(none)", "bare"),
        ("eventType=no.such", ""),
        ("status=Dead%20letter", "dead other"),
        ("status=dead_letter&eventType=withdrawal.*", "dead"),
        ("q=conexão", "dead"),
        ("q=%25", "dead"),
        ("q=_", ""),
        ("cause=http-503", "other"),
    ],
)
def test_a_filter_shows_its_rows_and_their_count(viewer, rows, query, expected):
    page = viewer.get(f"/deliveries?{query}")

    assert listed(page, rows) == expected
    assert page.texts("#total strong") == [str(len(expected.split()))]


def test_by_endpoint_id_and_time(viewer, sim, shop, rows):
    def show(query):
        return listed(viewer.get(f"/deliveries?{query}"), rows)

    assert show(f"endpoint={shop.id.upper()}") == "paid dead cousin"
    assert show(f"q=%20{rows['cousin'].id.upper()}%20") == show(f"q={rows['cousin'].id[:8]}") == "cousin"
    assert show(f"q={rows['paid'].id},{rows['other'].id}") == "paid other"
    start, end = (sim.clock.now() - timedelta(hours=hours) for hours in (8, 2))
    assert show(f"from={rfc3339(start)}&to={end.isoformat()}") == "dead cousin"
    assert listed(viewer.get(f"/dead-letters?from={quote(start.isoformat())}"), rows) == "dead"


@pytest.mark.parametrize(
    "query",
    [
        *(
            "eventtype=x",
            "status=broken",
            "state=broken",
            "endpoint=nope",
            "connection=nope",
            "eventType=with*",
        ),
        *(
            "eventType=,",
            "from=yesterday",
            "from=2026-09-10T12:00",
            "to=9999-12-31T23:00-10:00",
            "cursor=abc",
        ),
        *("q=a&q=b", "q=" + "x" * 501),
    ],
)
def test_a_filter_that_cannot_be_read_says_so_and_shows_no_rows(viewer, rows, query):
    for path in ("/deliveries", "/dead-letters"):
        page = viewer.get(f"{path}?{query}")
        assert (page.status, page.texts("tbody tr")) == (400, [])
        assert "Clear the filters" in page.buttons
        assert page.soup.select("nav.sidebar a")


def test_commas_do_not_get_round_the_limit_on_values(viewer, rows):
    def values(count, start=0):
        return ",".join(f"t{number}" for number in range(start, start + count))

    assert viewer.get(f"/deliveries?eventType={values(100)}").status == 200
    for query in (
        f"eventType={values(101)}",
        f"eventType={values(60)}&eventType={values(60, 60)}",
        f"eventType={values(60)}&cause={values(60)}",
    ):
        page = viewer.get(f"/deliveries?{query}")
        assert (page.status, page.refusal) == (400, TOO_MANY)


def test_a_filter_is_described_without_its_keys(mirror, ish, shop):
    odd = ish.add_delivery(shop, last_error="Order 4711 is locked")
    mirror.sync()
    given = {
        "connection": "Ishtaran",
        "endpoint": shop.id,
        "eventType": "refund.*",
        "state": "open",
        "cause": f"{mirror.chain(odd).cause},http-502,http-x",
        "q": "refused",
        "to": "2026-09-10T12:00:00-03:00",
    }

    stored = encode(filter_message(Filter(given.items(), FOR_DEAD_LETTERS)))

    assert str(decode(stored)) == (
        "Endpoint: shop.example.com/hooks; Event type: refund.*; State: Open; Cause: “Order # is locked”,"
        " “HTTP 502 Bad Gateway”, or “An error that has not been seen”; Search: “refused”;"
        " Created before: 2026-09-10 15:00 UTC"
    )
    assert filter_message(Filter([("connection", "Ishtaran")], FOR_DEAD_LETTERS)) is None


def test_the_form_carries_a_type_that_has_never_been_seen(viewer, rows):
    page = viewer.get("/deliveries?eventType=no.such&eventType=deposit.*")

    assert [box["value"] for box in page.soup.select("[name=eventType][checked]")] == ["no.such", "deposit.*"]


def test_each_count_is_what_choosing_it_would_show(viewer, rows):
    page = viewer.get("/deliveries?eventType=withdrawal.*&status=delivered")

    assert page.texts("#toolbar .tabs a") == ["All", "Delivered 1", "Retrying 0", "Dead letter 1"]
    assert "withdrawal_destination.registered 1" in page.texts(".option")
    assert listed(page.follow("Dead letter 1"), rows) == "dead"


def test_paging_skips_and_repeats_nothing_while_rows_arrive(mirror, viewer, sim, ish, shop):
    moment = sim.clock.now().replace(microsecond=0)
    expected = {ish.add_delivery(shop, status=2, created_at=moment).id for _ in range(120)}
    mirror.sync()
    page = viewer.get("/deliveries?status=delivered")
    seen = page.texts("tbody .id code")
    while "Older" in page.buttons:
        ish.add_delivery(shop, status=2, created_at=moment + timedelta(hours=1))
        mirror.sync()
        page = page.follow("Older")
        seen += page.texts("tbody .id code")

    assert sorted(seen) == sorted(expected)


def test_a_text_search_stops_counting(mirror, viewer, ish, shop):
    for _ in range(queries.SEARCH_COUNT_LIMIT + 5):
        ish.add_delivery(shop)
    mirror.sync()

    assert viewer.get("/deliveries?q=503").texts("#total strong") == ["1,000+"]
    assert viewer.get("/deliveries?cause=http-503").texts("#total strong") == ["1,005"]


@pytest.mark.parametrize("range", ["1h", "24h", "7d", "30d"])
def test_every_number_on_the_overview_links_to_its_rows(
    mirror, viewer, sim, ish, shop, receiver, rows, range
):
    receiver.fail(503)
    ish.emit("refund.executed")
    sim.advance(5)
    mirror.sync()
    page = viewer.get(f"/?range={range}")

    charted = [(link["href"], link.strong.text) for link in page.soup.select(".figures a")]
    listed = [(link["href"], link.text.split()[0]) for link in page.soup.select(".undelivered a")]
    assert min(len(charted), len(listed)) >= 2
    for href, number in charted + listed:
        assert len(viewer.get(href).texts("tbody tr")) == int(number), href


def test_one_box_goes_to_whatever_it_is_given(viewer, shop, rows):
    for text, place in [
        (rows["dead"].id.upper(), f"/deliveries/{rows['dead'].id}"),
        (shop.id, f"/endpoints/{shop.id}"),
        ("shop.example", f"/endpoints/{shop.id}"),
        ("Deposit.Confirmed", "/deliveries?eventType=deposit.confirmed"),
        ("withdrawal", "/deliveries?eventType=withdrawal.*"),
        ("recusada", "/deliveries?q=recusada"),
    ]:
        assert viewer.get(f"/go?q={text}").url == place
