import socket

import pytest

from dashboard.core.database import db
from dashboard.core.encryption import unseal
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Delivery
from dashboard.settings import Settings
from dashboard.simulator import Fault, Simulator
from tests.support.mirror import calls
from tests.support.visitor import Script

ELSEWHERE = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"


@pytest.fixture
def settings(database):
    return Settings(**database, requests_per_second=100_000)


def typed(sim):
    ish = sim.ishtaran
    return {
        "base_url": f" {sim.url}/ ",
        "account": ish.organization_id.upper(),
        "username": ish.email,
        "password": ish.password,
    }


def connect(admin, sim, **changes):
    return admin.get("/connections/new").press("Test and connect", **typed(sim) | changes)


def test_with_no_connection_the_first_page_is_the_form(admin, viewer):
    assert "dedicated Member" in admin.get("/").text
    assert "Ask an admin" in viewer.get("/").text


@pytest.mark.parametrize(("watch_only", "offered"), [(None, True), ("on", False)])
def test_a_new_connection_is_offered_capture_unless_it_only_watches(admin, sim, watch_only, offered):
    page = connect(admin, sim, watch_only=watch_only)

    assert "Ishtaran is connected" in page.text
    assert ("Replay events that cannot be redelivered" in page.text) is offered
    assert (page.follow("Not now") if offered else page).url == "/"


def test_the_password_and_tokens_are_stored_encrypted(mirror, admin, sim, ish, shop):
    assert "Ishtaran is connected" in connect(admin, sim, watch_only="on").text
    mirror.sync()

    connection = mirror.connection
    assert (connection.base_url, connection.account, connection.watch_only) == (
        sim.url,
        ish.organization_id,
        True,
    )
    stored = str([db.session.execute(table.select()).all() for table in db.metadata.sorted_tables])
    for sealed in (connection.password, connection.access_token, connection.refresh_token):
        assert unseal(sealed) not in stored
    assert ish.password not in admin.get(f"/connections/{connection.id}").html


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"password": "wrong"}, "refused the email and password"),
        ({"account": ELSEWHERE}, "Check the organization id"),
        ({"account": "acme"}, "Organization id must be a UUID"),
        ({"base_url": "http://api.example.com"}, "must start with https://"),
    ],
)
def test_the_form_names_what_is_wrong_and_keeps_what_was_typed(mirror, admin, sim, ish, change, words):
    page = connect(admin, sim, **change)

    assert words in page.text
    assert page.soup.find(id="field-username")["value"] == ish.email
    assert ish.password not in page.html
    assert not mirror.all(Connection)


def test_the_form_names_a_missing_permission_and_a_wrong_address(admin, sim, ish):
    ish.can_manage = False
    assert "lacks the permission WebhookEndpointManage" in connect(admin, sim).text
    assert "Check the address" in connect(admin, sim, base_url=f"{sim.url}/v2").text
    sim.faults.add(Fault.HTML, "/login")
    assert "could not be read" in connect(admin, sim).text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert (
            "nothing answers"
            in connect(admin, sim, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}").text
        )


@pytest.fixture
def twin(sim):
    """A second provider, whose ids are the same as the first one's."""
    with Simulator(clock=sim.clock) as other:
        yield other


def test_a_new_address_asks_for_the_password_and_starts_a_new_history(mirror, admin, sim, twin, ish, shop):
    ish.add_delivery(shop)
    connect(admin, sim)
    mirror.sync()
    form = admin.get(f"/connections/{mirror.connection.id}")

    assert "Enter the password again" in form.press("Save", base_url=twin.url).text
    assert not twin.calls
    form.press("Save", **typed(twin))
    mirror.sync()

    old, new = mirror.all(Connection)
    assert (old.name, old.archived, new.name) == ("Ishtaran (archived)", True, "Ishtaran")
    assert [each.connection_id for each in mirror.all(Delivery)] == [old.id]
    assert mirror.situation().unresolved == 0


def test_two_connections_with_the_same_ids_never_mix(app, mirror, admin, sim, twin):
    for name, provider in (("Sandbox", sim), ("Production", twin)):
        dead = provider.ishtaran.add_delivery(
            provider.ishtaran.add_endpoint("https://shop.example.com/hooks")
        )
        connect(admin, provider, name=name)
    mirror.sync()
    script = Script(app, "operator")
    assert [each.provider_id for each in mirror.all(Delivery)] == [dead.id] * 2

    page = admin.get("/dead-letters")
    assert page.texts("#total") == ["1 on Sandbox, 1 on Production"]
    assert admin.get(f"/deliveries/{dead.id}").follow("Look in Production").status == 200
    for body in ({"ids": [dead.id]}, {"filter": {"eventType": "settlement.*"}}):
        assert "would span Production and Sandbox" in script.post("/api/v1/redeliveries", body).json["detail"]
    script.post("/api/v1/redeliveries", {"ids": [dead.id], "connection": "production"})
    mirror.run_jobs()

    assert (len(calls(sim, "/redeliver")), len(calls(twin, "/redeliver"))) == (0, 1)
    assert [row["connection"] for row in script.get("/api/v1/dead-letters").json["items"]] == ["Sandbox"]


def test_pointing_the_settings_elsewhere_and_back_keeps_each_history(
    mirror, start_app, database, connection_settings, ish, shop
):
    def start(**changes):
        start_app(Settings(**database, **connection_settings | changes))
        return [(each.account, each.archived) for each in mirror.all(Connection)]

    start()
    ish.add_delivery(shop)
    mirror.sync()

    assert start(ishtaran_organization_id=ELSEWHERE) == [(ish.organization_id, True), (ELSEWHERE, False)]
    assert mirror.situation().unresolved == 0
    assert start() == [(ish.organization_id, False), (ELSEWHERE, True)]
    assert mirror.situation().unresolved == 1


def test_a_restart_tries_a_refused_password_only_if_it_changed(
    mirror, start_app, database, connection_settings
):
    wrong = Settings(**database, **connection_settings | {"ishtaran_password": "wrong"})
    start_app(wrong)
    mirror.sync()
    start_app(wrong)
    assert mirror.connection.refusal

    start_app(Settings(**database, **connection_settings))
    assert mirror.connection.refusal is None
