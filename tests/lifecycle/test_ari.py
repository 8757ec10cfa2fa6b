"""An ARi connection: what its pages admit to not knowing, its checklist, and reactivation."""

import pytest

from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.waiting import at_once


@pytest.fixture
def connection_settings(sim):
    return {"ari_base_url": sim.url, "ari_subscription_key": sim.ari.subscription_key}


@pytest.fixture
def hook(sim, mirror, receiver):
    webhook = sim.ari.add_webhook(receiver=receiver)
    mirror.sync()
    return webhook


@pytest.fixture
def suspended(sim, mirror, hook, operator):
    sim.ari.suspend(hook)
    mirror.sync()
    return operator.get(f"/endpoints/{hook.id}")


def test_it_is_never_all_clear_and_offers_nothing_that_ari_lacks(mirror, hook, operator):
    overview, page = operator.get("/"), operator.get(f"/endpoints/{hook.id}")

    assert not mirror.situation().all_clear
    assert overview.main.select(".good") == []
    assert "cannot say that your app gets its events" in overview.text
    assert page.buttons == ["Rotate secret"]
    assert "no known way to deactivate" in page.text
    for path in ("/deliveries", "/dead-letters"):
        assert "ARi keeps no delivery history" in operator.get(f"{path}?connection=ARi").text
    assert "no way to deactivate" in operator.post(f"/endpoints/{hook.id}/deactivate", host=hook.url).text


def test_an_admin_connects_with_a_key_and_is_told_what_is_wrong(sim, admin):
    form = admin.get("/connections/new?provider=ari")
    typed = {"base_url": sim.url.replace("127.0.0.1", "localhost"), "name": "Second"}

    assert (
        "ARi refused the subscription key" in form.press("Test and connect", password="wrong", **typed).text
    )
    assert (
        "Second is connected"
        in form.press("Test and connect", password=f" {sim.ari.subscription_key}\n", **typed).text
    )


def test_it_registers_ticked_and_typed_event_types(sim, operator):
    def send(**typed):
        return operator.get("/endpoints/new").press(
            "Register on ARi", url="https://a.example.com/ari", **typed
        )

    assert "Choose at least one event type" in send().text
    assert "Unknown event type: made.up" in send(other_events="made.up").text
    page = send(event=["transfer.failed"], other_events=" FX.rate_changed, transfer.failed")

    [webhook] = sim.ari.webhooks()
    assert webhook.events == ["transfer.failed", "fx.rate_changed"]
    assert webhook.secret in page.text


def test_a_rotation_accepts_both_secrets_first_and_ends_on_the_operators_word(mirror, hook, operator):
    page = operator.get(f"/endpoints/{hook.id}").press("Rotate secret")
    assert "Confirm each preparation" in page.press("Rotate now", check=["store", "deploy"]).text

    page = page.press("Rotate now", check=["both", "store", "deploy"])
    assert hook.secret in page.text
    page = page.press("I have stored it")
    assert "Confirm that your logs show" in page.press("Finish", gone="on").text
    page = page.press("Finish", gone="on", seen="on")

    assert page.texts("h1") == ["Rotate secret On the operator’s word"]
    assert mirror.audit("rotation.close")[0].detail.startswith("On the operator’s word")


def test_a_leaked_secret_gets_no_overlap(hook, operator):
    page = operator.get(f"/endpoints/{hook.id}").press("Rotate secret")

    page = page.press("Rotate now", reason="leaked", check=["store", "deploy"])

    assert hook.secret in page.text
    assert "Do not keep both" in page.text


def test_a_suspension_leads_the_overview_and_a_double_click_reactivates_once(
    app, sim, mirror, hook, suspended, operator
):
    assert mirror.topics() == ["suspended"]
    assert "throwing its events away" in operator.get("/").texts(".concern")[0]

    at_once(app, lambda: suspended.press("Reactivate"), lambda: suspended.press("Reactivate"))

    assert hook.active
    assert len(calls(sim, "reactivate")) == 1
    assert mirror.topics() == []


def test_a_second_suspension_can_be_reactivated_after_a_lost_reply(sim, mirror, hook, suspended):
    sim.faults.add(Fault.LOST, path="reactivate")
    assert "may have been carried out" in suspended.press("Reactivate").text
    mirror.sync()
    assert mirror.topics() == []

    sim.ari.suspend(hook)
    mirror.sync()
    page = suspended.press("Reactivate")

    assert hook.active
    assert len(page.texts("[id^=suspension-]")) == 2


def test_the_third_state_is_shown_as_unknown(mirror, hook):
    hook.status = "archived"
    mirror.sync()

    assert "unknown_endpoint" in mirror.topics()


def test_a_webhook_that_leaves_the_list_no_longer_looks_active(sim, mirror, hook):
    sim.ari.remove(hook)
    mirror.sync()

    assert mirror.endpoint(hook).status == "unknown"
    assert "unknown_endpoint" in mirror.topics()
