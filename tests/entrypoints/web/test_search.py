"""The search box of Deliveries and Dead letters, and Go to."""

import pytest

from dashboard.core.errors import NotFound
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.operations import connecting
from tests.support.visitor import Script

LISTS = ("/deliveries", "/dead-letters")
NOBODYS = "0b5e55ed-0000-4000-a000-000000000000"
ELSEWHERE = "That is on another connection, Ishtaran."


@pytest.fixture
def rows(mirror, ish, shop):
    errors = {
        "gateway": "BadGateway",
        "slow": "The task was canceled.",
        "locked": "Order 4711 is locked",
        "folded": "The receiver said:\r\n  AÇÃO 100% inválida",
        "silent": "",
    }
    rows = {name: ish.add_delivery(shop, "refund.executed", last_error=text) for name, text in errors.items()}
    rows["paid"] = ish.add_delivery(shop, "deposit.confirmed", status=2)
    mirror.sync()
    return rows


def search(visitor, path, text, **filters):
    page = visitor.get(path, query_string={"q": text, **filters})
    assert page.status == 200, page.text
    return page


def listed(page, rows):
    names = {row.id: name for name, row in rows.items()}
    return sorted(names[id] for id in page.texts("tbody .id code"))


@pytest.mark.parametrize("path", LISTS)
def test_it_finds_the_words_that_the_list_shows(viewer, rows, path):
    shown = viewer.get(path).text
    assert "HTTP 502 Bad Gateway" in shown
    assert "Time-out" in shown

    for text, expected in {
        "HTTP 502 Bad Gateway": ["gateway"],
        "bad gateway": ["gateway"],
        "502": ["gateway"],
        "Time-out": ["slow"],
        "timeout": ["slow"],
        "Order # is locked": ["locked"],
        "said: ação 100% inválida": ["folded"],
        "receiver ação": [],
        "HTTP 50": [],
        "error": [],
    }.items():
        assert listed(search(viewer, path, text), rows) == expected, text


def test_no_error_given_finds_dead_letters_and_no_success(viewer, rows):
    assert listed(search(viewer, "/dead-letters", "No error given"), rows) == ["silent"]
    assert "paid" not in listed(search(viewer, "/deliveries", "No error given"), rows)


@pytest.mark.parametrize("path", LISTS)
def test_a_cause_filter_shows_its_words_and_not_its_key(mirror, viewer, rows, path):
    key = mirror.chain(rows["locked"]).cause

    page = viewer.get(f"{path}?cause={key}")

    assert "Order # is locked" in page.texts(".filters")[0]
    assert key not in page.text


def test_it_finds_an_id_with_a_label_or_inside_a_url(viewer, ish, rows):
    id = rows["slow"].id
    for text in (
        f"Delivery id: {id}",
        f"X-Webhook-Delivery-Id={id.upper()}",
        f'{{"deliveryId":"{id}"}}',
        f"delivery_{id.replace('-', '')}",
        f"Delivery {id[:8]} · Hookwatch",
        f"https://hookwatch.example.com/deliveries/{id}?connection=Ishtaran",
        f"https://logs.example.com/?query=%22{id}%22",
    ):
        for path in LISTS:
            assert listed(search(viewer, path, text), rows) == ["slow"], text
        assert search(viewer, "/go", text).url == f"/deliveries/{id}"


def test_words_near_an_id_never_widen_a_bulk_action(mirror, viewer, ish, shop, rows):
    quoting = ish.add_delivery(shop, last_error=f"Duplicate of {rows['slow'].id}")
    mirror.sync()

    page = search(viewer, "/dead-letters", f"Duplicate of {rows['slow'].id}")
    assert page.texts("tbody .id code") == [quoting.id]
    assert mirror.preview(q=f"Duplicate of {rows['slow'].id}").total == 1
    with pytest.raises(NotFound):
        mirror.preview(q=f"invoice {rows['slow'].id[:8]}")


def test_it_says_which_ids_the_other_filters_hide(app, viewer, rows):
    text = f"{rows['paid'].id} {rows['slow'].id} {NOBODYS}"

    page = search(viewer, "/deliveries", text, status="delivered")

    assert listed(page, rows) == ["paid"]
    hidden, unknown = page.texts("#hidden-ids li")
    assert hidden.startswith(f"{rows['slow'].id} The other filters hide it.")
    assert unknown == f"{NOBODYS} No delivery has this id."
    assert page.follow(rows["slow"].id).url == f"/deliveries/{rows['slow'].id}"
    reply = Script(app, "viewer").get("/api/v1/deliveries", query_string={"q": text, "status": "delivered"})
    assert reply.json["warnings"] == [
        f"Delivery {rows['slow'].id} is not listed. The other filters hide it.",
        f"No delivery has the id {NOBODYS}.",
    ]


def test_dead_letters_say_what_became_of_an_id_that_is_not_open(mirror, viewer, rows):
    mirror.click_redeliver(rows["slow"])
    mirror.run_jobs()
    mirror.sync()

    for name, reason in {"paid": "It is not a dead letter.", "slow": "Its dead letter is recovered."}.items():
        page = search(viewer, "/dead-letters", rows[name].id)
        assert reason in page.texts("#hidden-ids li")[0]
        assert "No dead letter matches" not in page.text
    assert search(viewer, "/dead-letters", rows["gateway"].id).texts("#hidden-ids") == []


def test_it_says_that_an_id_is_on_another_connection(viewer, sim, shop, rows):
    connecting.connect(ConnectionDetails("ari", base_url=sim.url, password=sim.ari.subscription_key), "test")
    id = rows["slow"].id

    for text, place in {id: f"/deliveries/{id}", f"endpoint {shop.id}": f"/endpoints/{shop.id}"}.items():
        page = search(viewer, "/go", text, connection="ARi")
        assert (page.url, page.texts("main > .notice.good")) == (place, [ELSEWHERE])
    assert (
        "That delivery is on Ishtaran, and not on ARi." in viewer.get(f"/deliveries/{id}?connection=ARi").text
    )
    assert search(viewer, "/go", NOBODYS, connection="ARi").url.startswith("/events?")


@pytest.mark.parametrize("path", [*LISTS, "/go"])
def test_a_business_id_is_said_not_to_have_been_captured(operator, rows, path):
    for text in (NOBODYS, "ORD-2026-77"):
        page = search(operator, path, text)
        [notice] = page.texts("#not-captured")
        assert "does not mean that it was never delivered" in notice
        assert "Capture is off for Ishtaran." in notice
        assert " matches" not in page.text
    assert search(operator, path, "unheard of").texts("#not-captured") == []


def test_an_event_type_or_an_endpoint_leads_to_its_own_filter(viewer, shop, rows):
    assert listed(search(viewer, "/deliveries", "Deposit").follow("Filter by deposit.*"), rows) == ["paid"]
    for text in (shop.id, shop.url):
        page = search(viewer, "/deliveries", text).follow("shop.example.com/hooks on Ishtaran")
        assert len(listed(page, rows)) == len(rows)


def test_the_secret_in_an_endpoints_url_cannot_be_searched_for(mirror, viewer, ish):
    ish.add_endpoint("https://vault.example.com/hooks?token=opensesame")
    mirror.sync()

    assert search(viewer, "/go", "vault.example").url.startswith("/endpoints/")
    assert search(viewer, "/go", "token=open").url.startswith("/deliveries?")


@pytest.mark.parametrize("path", [*LISTS, "/events", "/audit"])
def test_from_later_than_to_is_a_message_beside_what_was_typed(app, viewer, rows, path):
    period = {"from": "2026-09-10T12:00:00Z", "to": "2026-09-10T11:00:00Z"}

    page = search(viewer, path, "locked", **period)

    assert page.texts("#filter-mistake") == ["“From” must be earlier than “To”."]
    assert page.texts("tbody tr") == []
    kept = {field["name"]: field["value"] for field in page.soup.select(".filters input[name]")}
    assert kept.items() >= {"q": "locked", **period}.items()
    script = Script(app, "operator")
    for url in (f"{path}.csv", *([] if path == "/audit" else [f"/api/v1{path}"])):
        assert script.get(url, query_string=period).status_code == 400
