"""The routes behind the demo's panel."""

import pytest


@pytest.fixture
def control(sim, http):
    return lambda route, **form: http.post(f"{sim.url}/_control/{route}", json=form)


def test_stand_ins_are_listed_and_real_receivers_are_not(sim, ish, endpoint, http, closed_url):
    ish.add_endpoint(closed_url)
    webhook = sim.ari.add_webhook()
    healthy = {"active": True, "failing": None, "only": None, "hasCurrentSecret": True}
    healthy |= {"processed": 0, "duplicates": 0, "processedTwice": 0}
    assert http.get(f"{sim.url}/_control/receivers").json() == [
        {"provider": "ishtaran", "endpointId": endpoint.id, "url": endpoint.url, "secret": endpoint.secret}
        | healthy,
        {"provider": "ari", "endpointId": webhook.id, "url": webhook.url, "secret": None} | healthy,
    ]


def test_a_spare_receiver_waits_for_its_secret_and_another_takes_its_place(sim, ish, http, control):
    def spare():
        return http.get(f"{sim.url}/_control/spare").json()["url"]

    assert spare() == spare()
    endpoint = ish.add_endpoint(spare())
    [delivery] = ish.emit("refund.executed")
    sim.settle()
    assert "401" in delivery.last_error
    control(f"receivers/{endpoint.id}", secret=endpoint.secret)
    sim.advance(60)

    [handled] = http.get(f"{sim.url}/_control/receivers/{endpoint.id}").json()["handled"]
    assert (handled["key"], handled["outcome"]) == (delivery.id, "processed")
    assert spare() != endpoint.url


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
    assert control(f"receivers/{endpoint.id}", failing=500, only=5).status_code == 400
    assert control("faults", kind="gateway", path="(").json()["detail"].startswith("path: ")
    assert control("faults", kind="earthquake").status_code == 400
    assert control("faults", kind="gateway", stauts=403).status_code == 400


@pytest.mark.parametrize("wire", [True, False])
@pytest.mark.parametrize("mode", [503, "timeout"])
def test_a_receiver_fails_one_event_type_only(sim, ish, control, wire, mode):
    endpoint = ish.add_endpoint(receiver=sim.add_receiver(wire=wire))
    webhook = sim.ari.add_webhook(receiver=sim.add_receiver(wire=wire))
    control(f"receivers/{endpoint.id}", failing=mode, only="settlement.*")
    control(f"receivers/{webhook.id}", failing=mode, only="transfer.failed")
    ours = ish.emit("settlement.executed") + ish.emit("refund.executed")
    theirs = sim.ari.emit("transfer.failed") + sim.ari.emit("transfer.completed")
    sim.settle()
    assert [delivery.status for delivery in ours] == [3, 2]
    assert [delivery.delivered for delivery in theirs] == [False, True]


def test_lists_are_capped_delayed_and_put_right(sim, ish, endpoint, api):
    old = [ish.add_delivery(endpoint).id for _ in range(3)]
    [new] = ish.emit()

    def listed(**settings):
        assert api("PUT", "/_control/lists", json=settings).ok
        rows = api("GET", f"/v1/webhook-endpoints/{endpoint.id}/deliveries").json()
        return [row["webhookDeliveryId"] for row in rows]

    assert listed(cap=2, keep="oldest", newestFirst=True, gzip=True) == [old[1], old[0]]
    assert listed(delay=5) == old
    assert listed() == [*old, new.id]
    assert api("PUT", "/_control/lists", json={"cap": -1}).status_code == 400


def test_faults_are_added_and_cleared(endpoint, api, control):
    control("faults", kind="gateway", status=403, seconds=7, times=None)
    reply = api("GET", f"/v1/webhook-endpoints/{endpoint.id}")
    assert (reply.status_code, reply.headers["Retry-After"]) == (403, "7")
    api("DELETE", "/_control/faults")
    assert api("GET", f"/v1/webhook-endpoints/{endpoint.id}").ok
