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
    assert page.buttons == ["Edit details", "Move", "Rotate secret"]
    assert "no known way to deactivate" in page.text
    for path in ("/deliveries", "/dead-letters"):
        assert "ARi keeps no delivery history" in operator.get(f"{path}?connection=ARi").text
    form = operator.get(f"/endpoints/{hook.id}/deactivate")
    assert form.buttons == []
    assert "no way to deactivate" in operator.post(form.url, host=hook.url, seen='{"last_active":true}').text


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
    def check(**typed):
        return operator.get("/endpoints/new").press("Continue", url="https://a.example.com/ari", **typed)

    assert "Choose at least one event type" in check().text
    assert "Unknown event type: made.up" in check(other_events="made.up").press("Register on ARi").text
    question = check(event=["transfer.failed"], other_events=" FX.rate_changed, transfer.failed")
    assert "transfer.failed, fx.rate_changed" in question.texts("#confirm")[0]
    page = question.press("Change it").press("Continue").press("Register on ARi")

    [webhook] = sim.ari.webhooks()
    assert webhook.events == ["fx.rate_changed", "transfer.failed"]
    assert webhook.secret in page.text


def test_a_rotation_accepts_both_secrets_first_and_ends_on_the_operators_word(mirror, hook, operator):
    page = operator.get(f"/endpoints/{hook.id}").press("Rotate secret")
    assert "Confirm each preparation" in page.press("Rotate now", check=["store", "deploy"]).text

    page = page.press("Rotate now", check=["both", "store", "deploy"])
    assert hook.secret in page.text
    page = page.press("I have stored it")
    assert "Confirm that your logs show" in page.press("Finish", gone="on").text
    page = page.press("Finish", gone="on", in_logs="on")

    assert page.texts("h1") == ["Rotate secret Confirmed by an operator"]
    assert mirror.audit("rotation.close")[0].detail.code == "rotation.attested"


def test_a_leaked_secret_gets_no_overlap(hook, operator):
    page = operator.get(f"/endpoints/{hook.id}").press("Rotate secret")

    page = page.press("Rotate now", reason="leaked", check=["store", "deploy"])

    assert hook.secret in page.text
    assert "Do not keep both" in page.text


def test_a_url_is_registered_again_only_for_other_event_types(sim, mirror, operator):
    def check(event):
        return operator.get("/endpoints/new").press("Continue", url="https://a.example.com/ari", event=event)

    check("transfer.failed").press("Register on ARi")

    assert "already registered" in check(["transfer.failed", "transfer.completed"]).refusal
    assert "Register on ARi" in check("transfer.completed").buttons


@pytest.fixture
def in_doubt(sim, hook, operator):
    sim.faults.add(Fault.LOST, path="rotate-secret")
    checklist = operator.get(f"/endpoints/{hook.id}").press("Rotate secret")
    return checklist.press("Rotate now", check=["both", "store", "deploy"])


def test_after_a_lost_reply_it_says_that_ari_can_show_the_secret_again(in_doubt):
    assert "ARi can show the current secret again" in in_doubt.text


def test_a_rotation_closed_after_a_lost_reply_warns_until_an_operator_has_read_the_logs(
    sim, mirror, hook, in_doubt, operator
):
    assert "secret may no longer work" in in_doubt.press("Close the checklist").texts("#doubted")[0]
    assert mirror.finding_kinds() == ["doubted_secret"]
    sim.ari.suspend(hook)
    mirror.sync()
    assert "doubted_secret" in mirror.finding_kinds()

    record = operator.get(in_doubt.url).press("My logs show that deliveries work")

    assert mirror.finding_kinds() == ["suspended"]
    assert "operator@example.com confirmed from the receiver’s logs" in record.text
    assert len(mirror.audit("rotation.clear_doubt")) == 1


def test_a_new_rotation_takes_over_that_warning(sim, mirror, in_doubt, operator):
    checklist = in_doubt.press("Close the checklist").press("Rotate secret")
    old_tab = operator.get(in_doubt.url)
    sim.faults.add(Fault.LOST, path="rotate-secret")
    checklist.press("Rotate now", check=["both", "store", "deploy"]).press("Close the checklist")

    assert "already ended" in old_tab.press("My logs show that deliveries work").refusal
    assert mirror.finding_kinds() == ["doubted_secret"]


def test_a_suspension_leads_the_overview_and_a_double_click_reactivates_once(
    app, sim, mirror, hook, suspended, operator
):
    assert mirror.finding_kinds() == ["suspended"]
    assert "discarding its events" in operator.get("/").texts(".finding")[0]

    at_once(app, lambda: suspended.press("Reactivate"), lambda: suspended.press("Reactivate"))

    assert hook.active
    assert len(calls(sim, "reactivate")) == 1
    assert mirror.finding_kinds() == ["unreconciled"]


def test_a_second_suspension_is_reactivated_after_a_lost_reply_but_not_from_an_old_tab(
    sim, mirror, operator, hook, suspended
):
    sim.faults.add(Fault.LOST, path="reactivate")
    assert "may have been carried out" in suspended.press("Reactivate").text
    mirror.sync()
    assert mirror.finding_kinds() == ["unreconciled"]

    sim.ari.suspend(hook)
    mirror.sync()
    refused = suspended.press("Reactivate")
    assert "suspension has changed" in refused.refusal
    assert not hook.active
    refused.press("Reactivate")

    assert hook.active
    assert len(operator.get(suspended.url).texts("[id^=suspension-]")) == 2


def test_the_third_state_is_shown_as_unknown(mirror, hook):
    hook.status = "archived"
    mirror.sync()

    assert "unknown_endpoint" in mirror.finding_kinds()


def test_a_webhook_that_leaves_the_list_no_longer_looks_active(sim, mirror, hook):
    sim.ari.remove(hook)
    mirror.sync()

    assert mirror.endpoint(hook).status == "unknown"
    assert "unknown_endpoint" in mirror.finding_kinds()
