"""The routes behind the demo's panel."""

import pytest


@pytest.fixture
def control(sim, http):
    return lambda path, **form: http.post(f"{sim.url}/_control/{path}", json=form)


def test_stand_ins_are_listed_and_real_receivers_are_not(sim, ish, endpoint, http, closed_url):
    ish.add_endpoint(closed_url)
    webhook = sim.ari.add_webhook()
    healthy = {"active": True, "failing": None, "hasCurrentSecret": True}
    assert http.get(f"{sim.url}/_control/receivers").json() == [
        {"provider": "ishtaran", "endpointId": endpoint.id, "url": endpoint.url} | healthy,
        {"provider": "ari", "endpointId": webhook.id, "url": webhook.url} | healthy,
    ]


def test_a_receiver_is_broken_mended_and_given_a_secret(sim, ish, endpoint, control):
    secret = ish.rotate(endpoint)
    state = control(f"receivers/{endpoint.id}", failing="timeout").json()
    assert (state["failing"], state["hasCurrentSecret"]) == ("timeout", False)
    control("emit", provider="ishtaran", eventType="refund.executed")
    sim.settle()
    state = control(f"receivers/{endpoint.id}", failing=None, secret=secret).json()
    assert (state["failing"], state["hasCurrentSecret"]) == (None, True)
    control("retry-now")
    sim.settle()
    [delivery] = ish.deliveries()
    assert (delivery.event_type, delivery.status, delivery.attempt_count) == ("refund.executed", 2, 2)


def test_exhausting_makes_dead_letters_or_a_suspension(sim, ish, endpoint, control):
    webhook = sim.ari.add_webhook()
    for provider, target in (("ishtaran", endpoint), ("ari", webhook)):
        control(f"receivers/{target.id}", failing=500)
        control("emit", provider=provider)
        control(f"exhaust/{target.id}")
    assert [delivery.status for delivery in ish.deliveries()] == [4]
    assert webhook.status == "suspended"


def test_nonsense_is_refused(endpoint, control):
    assert control(f"receivers/{endpoint.id}", failing=200).status_code == 400
    assert control(f"receivers/{endpoint.id}", secret=5).status_code == 400
    assert control("emit", provider="ari", eventType="refund.executed").status_code == 400
    assert control("receivers/unknown", failing=500).status_code == 404
    assert control("exhaust/unknown").status_code == 404
