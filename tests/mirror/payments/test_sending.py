"""What a payment's page sends when the provider cannot redeliver just that event."""

from dashboard.core.transactions import transaction
from tests.operations.recovery.replay.conftest import emit, outage, settings, shop  # noqa: F401
from tests.support.mirror import calls

# ruff: noqa: F811


def outcomes(page):
    return page.texts(".payment-grid .outcome")


def test_one_event_of_a_group_is_replayed_alone_and_only_once(sim, mirror, operator, shop, receiver, outage):
    first, second, _ = (each.event for each in outage(3, gap=0))
    url = f"/payments/{first.payload['SettlementId']}"
    old_tab = operator.get(url)

    old_tab.press("Send what is missing").press("Replay 1 event", secret=shop.secret)
    assert (outcomes(page := operator.get(url)), page.texts("#missing")) == (["Probably not arrived yet"], [])
    mirror.run_jobs()

    assert outcomes(operator.get(url)) == ["Probably arrived"]
    assert outcomes(operator.get(f"/payments/{second.payload['SettlementId']}")) == [
        "Probably did not arrive"
    ]
    assert "Replay 1 event" not in old_tab.press("Send what is missing").buttons
    assert ([each.body for each in receiver.processed], calls(sim, "/redeliver")) == ([first.body], [])


def test_an_event_that_a_suspension_threw_away_is_replayed(sim, mirror, operator, ari_capture, work):
    app = sim.add_receiver("wallet", wire=False)
    webhook = sim.ari.add_webhook(app.url, ["transfer.completed"], app)
    work()
    sim.ari.suspend(webhook)
    work(600)
    sim.ari.emit("transfer.completed", transfer_id="trf_00000001")
    work(600)
    sim.ari.reactivate(webhook)
    work(600)

    operator.get("/payments/trf_00000001").press("Send what is missing").press(
        "Replay 1 event", secret=webhook.secret
    )
    mirror.run_jobs()

    assert outcomes(operator.get("/payments/trf_00000001")) == ["Recovered"]
    assert len(app.processed) == 1


def test_a_watch_only_connection_offers_nothing_and_says_why(mirror, operator, outage):
    [dead] = outage(1)
    connection = mirror.connection
    with transaction():
        connection.watch_only = True

    page = operator.get(f"/payments/{dead.event.payload['SettlementId']}")

    assert "Send what is missing" not in page.buttons
    assert "watch-only" in page.texts("#missing")[0].lower()


def test_an_old_tab_sends_nothing_that_a_redelivery_of_its_group_has_covered(
    mirror, operator, shop, receiver, outage
):
    dead = outage(3, gap=0)
    page = operator.get(f"/payments/{dead[0].event.payload['SettlementId']}")
    preview = page.press("Send what is missing")
    mirror.start_job()
    assert "Send what is missing" not in operator.get(page.url).buttons
    mirror.run_jobs()

    preview.press("Replay 1 event", secret=shop.secret)
    mirror.run_jobs()

    assert sorted(each.body for each in receiver.received) == sorted(each.event.body for each in dead)
