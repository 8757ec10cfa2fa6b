"""Registering an endpoint, through the pages."""

import pytest

from dashboard.core.database import db
from dashboard.operations.endpoints import registering
from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.waiting import at_once

URL = "https://new.example.com/hooks"
REGISTER = "Register on Ishtaran"


@pytest.fixture
def form(operator):
    return operator.get("/endpoints/new")


def send(form, url=URL):
    return form.press("Continue", url=url).press(REGISTER)


def test_nothing_is_called_until_the_url_is_confirmed_as_it_will_be_sent(ish, form):
    question = form.press("Continue", url=" HTTPS://New.Example.com:443/hooks ")

    assert question.texts("#confirm code") == [URL]
    assert "new.example" not in question.url
    assert ish.endpoints() == []
    again = question.press("Change it")
    assert again.soup.select_one("[name=url]")["value"] == URL
    send(again, f"{URL}/2")
    assert [endpoint.url for endpoint in ish.endpoints()] == [f"{URL}/2"]


def test_sending_the_form_twice_registers_once(app, ish, form):
    question = form.press("Continue", url=f" {URL} ")
    at_once(app, lambda: question.press(REGISTER), lambda: question.press(REGISTER))

    [endpoint] = ish.endpoints()
    assert endpoint.url == URL
    assert endpoint.secret in question.press(REGISTER).text


def test_the_form_stays_spent_after_a_rotation(ish, form):
    question = form.press("Continue", url=URL)
    page = question.press(REGISTER).press("Rotate again")
    question.press(REGISTER)

    assert len(ish.endpoints()) == 1
    assert [line.split()[0] for line in page.texts("[id^=call-]")] == ["Registration", "Rotation"]


def test_two_people_who_confirm_one_url_register_it_once(ish, form, colleague):
    theirs = colleague.get("/endpoints/new").press("Continue", url=URL)
    send(form)

    assert "already registered" in theirs.press(REGISTER).refusal
    assert len(ish.endpoints()) == 1


def test_a_loopback_receiver_and_the_url_of_an_inactive_endpoint_are_taken(ish, mirror, shop, form):
    ish.deactivate(shop)
    mirror.sync()

    for url in ("http://127.0.0.1:9000/hooks", shop.url):
        send(form, url)
        assert ish.endpoints()[-1].url == url
    assert len(ish.endpoints()) == 3


@pytest.mark.parametrize(("field", "value"), [("watch_only", True), ("password", None)])
def test_a_watch_only_or_archived_connection_has_no_live_button(mirror, operator, field, value):
    setattr(mirror.connection, field, value)
    db.session.commit()

    page = operator.get("/endpoints/new?connection=Ishtaran")

    assert page.main.select("button, input") == []
    assert "Hookwatch changes nothing there" in page.text


def test_the_first_success_finishes_it(sim, ish, mirror, form, operator):
    page = send(form).press("I have stored it")
    ish.emit()
    sim.settle()
    mirror.sync()

    assert "Verified" in operator.get(page.url).press("Finish").texts("h1")[0]


def test_each_mistake_is_named_and_kept_in_the_form(sim, mirror, shop, form):
    mirror.sync()
    mistakes = {
        "a.example.com": "must be an address that starts with https://",
        "https://https://a.example.com/": "has https:// or http:// twice",
        "https://a.example,com/": "has a comma in its host name",
        "https://a..example.com/": "has two dots in a row",
        "https://shop2/": "has a host name with no domain",
        "http://a.example.com/": "http:// is not encrypted",
        "https://a.example.com:80a/": "has a port that is not a number",
        "https://a.example.com/#hooks": "has a # in it",
        "https://SHOP.example.com:443/hooks/": "already registered, and its endpoint is active",
    }

    for url, error in mistakes.items():
        page = form.press("Continue", url=url)
        assert error in page.refusal
        assert page.soup.select_one("[name=url]")["value"] == url
    assert calls(sim, "webhook-endpoints") == []


def test_a_url_that_the_provider_refuses_is_kept_in_the_form(ish, mirror, form):
    page = send(form, "https://10.0.0.1/hooks")

    assert "Nothing was registered" in page.refusal
    assert page.soup.select_one("[name=url]")["value"] == "https://10.0.0.1/hooks"
    assert ish.endpoints() == []
    assert "cutover" not in mirror.finding_kinds()


def test_a_lost_reply_is_settled_by_looking_even_in_a_first_import(sim, ish, mirror, form, operator):
    sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST")
    page = send(form)
    assert "may have been registered" in page.text
    assert "is unconfirmed" in form.press("Continue", url=URL).refusal

    mirror.sync()
    registering.settle()

    page = operator.get(page.url).press("Rotate again")
    [endpoint] = ish.endpoints()
    assert endpoint.secret in page.text
    assert len(calls(sim, "/organizations/")) == 1
