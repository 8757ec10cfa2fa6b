"""Registering an endpoint, through the pages."""

import pytest

from dashboard.lifecycle import registering
from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.waiting import at_once

URL = "https://new.example.com/hooks"


@pytest.fixture
def form(operator):
    return operator.get("/endpoints/new")


def send(form, url=URL):
    return form.press("Register on Ishtaran", url=url)


def test_sending_the_form_twice_registers_once(app, ish, form):
    at_once(app, lambda: send(form, f" {URL} "), lambda: send(form))

    [endpoint] = ish.endpoints()
    assert endpoint.url == URL
    assert endpoint.secret in send(form).text


def test_the_form_stays_spent_after_a_rotation(ish, form):
    send(form).press("Rotate again")
    send(form)

    assert len(ish.endpoints()) == 1


def test_the_first_success_finishes_it(sim, ish, mirror, form, operator):
    page = send(form).press("I have stored it")
    ish.emit()
    sim.settle()
    mirror.sync()

    assert "Verified" in operator.get(page.url).press("Finish").texts("h1")[0]


@pytest.mark.parametrize(
    ("url", "error"),
    [("shop.example.com", "must be an address"), ("https://10.0.0.1/hooks", "Nothing was registered")],
)
def test_a_bad_url_is_named_and_kept_in_the_form(ish, mirror, form, url, error):
    page = send(form, url)

    assert error in page.text
    assert page.soup.select_one("[name=url]")["value"] == url
    assert ish.endpoints() == []
    assert "cutover" not in mirror.topics()


def test_a_lost_reply_is_settled_by_looking_even_in_a_first_import(sim, ish, mirror, form, operator):
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    page = send(form)
    assert "may have been registered" in page.text
    assert "is unconfirmed" in send(operator.get("/endpoints/new")).text

    mirror.sync()
    registering.settle()

    page = operator.get(page.url).press("Rotate again")
    [endpoint] = ish.endpoints()
    assert endpoint.secret in page.text
    assert len(calls(sim, "/organizations/")) == 1
