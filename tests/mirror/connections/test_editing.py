"""Editing a connection: old tabs, the audit log, former names, and a key for another account."""

import pytest

from dashboard.audit.models import Entry
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.connecting import connect
from dashboard.settings import Settings
from tests.support.visitor import Script


@pytest.fixture
def settings(database):
    return Settings(**database, requests_per_second=100_000)


@pytest.fixture
def form(app, admin, sim, ish):
    """Opens the form of an Ishtaran connection in a new tab."""
    connection = connect(
        ConnectionDetails("ishtaran", "", sim.url, ish.organization_id, ish.email, ish.password), "test"
    )
    return lambda: admin.get(f"/connections/{connection.id}")


def changes(mirror):
    entries = [each for each in mirror.all(Entry) if each.action.startswith("connection.")]
    return [(each.action.removeprefix("connection."), str(each.detail)) for each in entries[1:]]


def test_saving_a_password_keeps_the_watch_only_that_another_tab_ticked(mirror, form, ish):
    old_tab = form()
    form().press("Save", watch_only="on", name="Production")

    assert old_tab.press("Save", password=ish.password).refusal is None
    assert (mirror.connection.watch_only, mirror.connection.name) == (True, "Production")


def test_it_is_kept_through_a_mistake_too(mirror, form, ish):
    old_tab = form()
    form().press("Save", watch_only="on")

    old_tab.press("Save", password="wrong").press("Save", password=ish.password)

    assert mirror.connection.watch_only


def test_two_changes_to_one_field_are_refused_and_the_form_shows_the_first(mirror, form):
    old_tab = form()
    form().press("Save", name="Production")

    page = old_tab.press("Save", name="Sandbox")

    assert "has changed since" in page.refusal
    assert page.soup.select_one("[name=name]")["value"] == mirror.connection.name == "Production"


def test_an_old_tab_does_not_reconnect_what_was_archived(mirror, form, ish):
    old_tab = form()
    form().press("Archive Ishtaran")

    assert "has changed since" in old_tab.press("Save", password=ish.password).refusal
    assert mirror.all(Connection)[0].archived


def test_the_audit_log_says_what_changed_and_from_what(mirror, admin, form, sim, ish):
    first_member = ish.email
    form().press("Save")
    form().press("Save", watch_only="on", name="Production")
    form().press("Save", password=ish.password)
    ish.email = "other@example.com"
    form().press("Save", username=ish.email, password=ish.password)
    form().press("Archive Production")
    credentials = {"account": ish.organization_id, "username": ish.email, "password": ish.password}
    admin.get("/connections/new").press("Test and connect", base_url=sim.url, **credentials)

    assert changes(mirror) == [
        ("change", "Name: from “Ishtaran” to “Production”. Watch-only: from off to on."),
        ("change_password", "Member password: replaced."),
        ("change_user", f"Member email: from {first_member} to other@example.com."),
        ("archive", ""),
        ("reconnect", "It was archived."),
        ("change", "Watch-only: from on to off."),
    ]


def test_a_former_name_still_leads_to_its_connection_and_to_no_other(
    app, mirror, admin, form, sim, ish, shop
):
    ish.add_delivery(shop)
    mirror.sync()
    form().press("Save", name="Production")
    form().press("Save", name="Live")

    script = Script(app, "viewer")
    for name in ("ishtaran", "Production"):
        assert admin.refresh(f"/sync/status?connection={name}").status == 200
        [row] = script.get(f"/api/v1/deliveries?connection={name}").json["items"]
        assert row["connection"] == "Live"
    other = admin.get("/connections/new?provider=ari").press(
        "Test and connect", base_url=sim.url, password=sim.ari.subscription_key, name="production"
    )
    assert "Live was once named production" in other.refusal
    assert form().press("Save", name="Production").refusal is None


def become_another_account(ari):
    """The same address now answers to another key, with other webhooks."""
    ari.subscription_key = "another-key"
    ari._webhooks.clear()
    return ari.add_webhook("https://other.example.com/hooks")


def histories(mirror):
    endpoints = mirror.all(Endpoint)
    return [
        (each.archived, [one.provider_id for one in endpoints if one.connection is each])
        for each in mirror.all(Connection)
    ]


@pytest.fixture
def ari_form(mirror, admin, sim):
    sim.ari.add_webhook()
    connection = connect(
        ConnectionDetails("ari", base_url=sim.url, password=sim.ari.subscription_key), "test"
    )
    mirror.sync()
    return lambda: admin.get(f"/connections/{connection.id}")


def test_a_new_key_for_the_same_account_needs_no_question(mirror, ari_form, sim):
    sim.ari.subscription_key = "a-new-key"

    assert ari_form().press("Save", password="a-new-key").refusal is None
    assert len(mirror.all(Connection)) == 1


@pytest.mark.parametrize("answer", ["same", "another"])
def test_a_key_that_lists_no_known_webhook_is_asked_about(mirror, ari_form, sim, answer):
    [old], new = sim.ari.webhooks(), become_another_account(sim.ari)
    stored = mirror.connection.password

    question = ari_form().press("Save", password="another-key")
    assert "none of the known endpoints" in question.refusal
    assert mirror.connection.password == stored
    question.press("Save", password="another-key", key_owner=answer)
    mirror.sync()

    apart = [(True, [old.id]), (False, [new.id])]
    assert histories(mirror) == (apart if answer == "another" else [(False, [old.id, new.id])])


def test_connecting_another_account_never_continues_an_archived_history(mirror, admin, ari_form, sim):
    ari_form().press("Archive ARi")
    [old], new = sim.ari.webhooks(), become_another_account(sim.ari)

    admin.get("/connections/new?provider=ari").press(
        "Test and connect", base_url=sim.url, password="another-key"
    )
    mirror.sync()

    assert histories(mirror) == [(True, [old.id]), (False, [new.id])]


def test_a_key_from_the_settings_for_another_account_stops_until_an_admin_decides(
    mirror, admin, start_app, database, sim
):
    def restart():
        start_app(Settings(**database, ari_base_url=sim.url, ari_subscription_key=sim.ari.subscription_key))
        mirror.sync()

    old = sim.ari.add_webhook()
    restart()
    sim.ari.subscription_key = "a-new-key-for-the-same-account"
    restart()
    assert mirror.connection.why_read_only is None

    new = become_another_account(sim.ari)
    restart()
    assert histories(mirror) == [(False, [old.id])]
    assert "may be another account’s" in admin.get("/").text
    assert mirror.connection.why_read_only

    admin.get(f"/connections/{mirror.connection.id}").press("Save", key_owner="another")
    restart()
    assert histories(mirror) == [(True, [old.id]), (False, [new.id])]
    assert (mirror.connection.name, mirror.connection.why_read_only) == ("ARi", None)
