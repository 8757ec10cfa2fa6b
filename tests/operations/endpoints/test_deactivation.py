"""Deactivating an endpoint, through the pages."""

import pytest

from dashboard.operations.rotation import periodic_tasks
from dashboard.operations.rotation.models import Cutover
from dashboard.simulator import Fault
from tests.support.holding import reply_held
from tests.support.mirror import calls
from tests.support.waiting import at_once


@pytest.fixture
def form(ish, mirror, shop, operator):
    ish.add_delivery(shop)
    mirror.sync()
    return operator.get(f"/endpoints/{shop.id}").follow("Deactivate")


def send(form, host=" Shop.Example.com "):
    return form.press("Deactivate", host=host)


def test_it_says_what_is_at_stake_and_asks_for_the_host(ish, mirror, shop, form):
    assert "This cannot be undone" in form.text
    assert "This is the last active endpoint" in form.text
    assert "1 unresolved dead letter" in form.text

    ish.add_endpoint("https://other.example.com/hooks")
    mirror.sync()
    page = send(form, "other.example.com")

    assert "Type the host name, shop.example.com, to confirm." in page.text
    assert "last active endpoint" not in page.text
    assert shop.active


def test_a_double_click_makes_one_call(app, sim, mirror, shop, form):
    at_once(app, lambda: send(form), lambda: send(form))

    assert len(calls(sim, "deactivate")) == 1
    assert not shop.active
    assert mirror.endpoint(shop).status == "inactive"


def test_a_lost_reply_is_settled_by_the_next_sync(sim, mirror, form):
    sim.faults.add(Fault.LOST, path="deactivate")

    assert "may have been carried out" in send(form).text
    assert "unconfirmed_call" in mirror.finding_kinds()
    mirror.sync()
    assert "unconfirmed_call" not in mirror.finding_kinds()
    assert [entry.outcome for entry in mirror.audit("endpoint.deactivate")] == ["unknown", "succeeded"]


def test_a_gateways_page_is_no_success_and_only_a_person_repeats_the_call(sim, mirror, shop, form):
    sim.faults.add(Fault.HTML, path="deactivate")
    informed = send(form)
    mirror.sync()

    assert "in progress or unconfirmed" in send(form).text
    assert shop.active
    send(informed)
    assert not shop.active
    assert len(calls(sim, "deactivate")) == 2


def test_a_rotation_or_a_job_that_the_page_did_not_show_is_named_first(mirror, shop, form, colleague):
    colleague.get(f"/endpoints/{shop.id}").press("Rotate secret")
    warned_once = send(form)
    job = mirror.start_job()
    warned_twice = send(warned_once)

    assert shop.active
    assert "colleague@example.com has an unfinished rotation" in warned_once.text
    assert f"Job {job.id}, by operator@example.com, redelivers to this endpoint" in warned_twice.text
    send(warned_twice)
    assert not shop.active


def test_it_ends_the_checklist_and_keeps_a_secret_that_nobody_has_stored(
    mirror, shop, rotate, operator, colleague
):
    url = rotate().url

    send(colleague.get(f"/endpoints/{shop.id}/deactivate"))

    assert "cutover" not in mirror.finding_kinds()
    assert shop.secret not in colleague.get(url).html
    record = operator.get(url)
    assert record.texts("h1") == ["Rotate secret Endpoint deactivated"]
    assert shop.secret in record.text
    assert "gone from every receiver" not in record.press("I have stored it").text
    assert mirror.all(Cutover)[0].secret is None


def test_a_deactivation_elsewhere_ends_the_checklist_once_its_call_is_answered(
    app, sim, ish, mirror, shop, rotate, checklist, operator
):
    with reply_held(app, sim, "rotate-secret", rotate):
        ish.deactivate(shop)
        mirror.sync()
        periodic_tasks.settle()
        assert "Waiting for the reply" in operator.get(checklist.url).text
    assert "cutover" in mirror.finding_kinds()
    periodic_tasks.settle()

    assert "cutover" not in mirror.finding_kinds()
    assert shop.secret in operator.get(checklist.url).text
