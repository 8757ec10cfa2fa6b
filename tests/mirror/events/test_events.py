"""Finding captured events, and who may read a payload."""

import csv
import io

from dashboard.simulator import Fault
from tests.support.visitor import Script

AMOUNT = "1234.100000000000000001"


def test_a_payload_is_shown_exactly_as_sent_and_only_to_operators(
    app, ish, capture, catch_up, operator, viewer
):
    _, delivery = ish.emit("settlement.failed", CutoverReason="<img src=x>", Amount=AMOUNT)
    catch_up()
    body, url = delivery.event.body.decode(), f"/events/{delivery.id}"

    page = operator.get(url)
    assert AMOUNT in body
    assert page.soup.select_one("#payload .raw").get_text() == body
    assert page.soup.select("img") == []
    assert operator.get(f"{url}/body").html == body
    assert [row["body"] for row in csv.DictReader(io.StringIO(operator.get("/events.csv").html))] == [body]
    [item] = Script(app, "operator").get("/api/v1/events").json["items"]
    assert (item["id"], item["eventType"], item["body"]) == (delivery.id, "settlement.failed", body)

    seen = viewer.get(url).html + viewer.get("/events").html
    assert "Probably arrived" in seen
    assert AMOUNT not in seen
    assert delivery.event.payload["SettlementId"] not in seen
    assert [viewer.get(path).status for path in (f"{url}/body", f"{url}/state", "/events.csv")] == [403] * 3
    assert Script(app, "viewer").get("/api/v1/events").status_code == 403


def test_any_id_leads_to_its_story_in_order(app, sim, ish, capture, catch_up, operator):
    story = ish.books.begin(sim.clock.now())
    told = ["payment_intent.created", "deposit.detected", "settlement.fee_applied", "settlement.executed"]
    for event_type in told:
        ish.publish(ish.books.tell(story, event_type, sim.clock.now()))
        ish.emit(event_type)
        sim.advance(5)
    catch_up()
    settlement = story.id("SettlementId")

    pasted = {"q": f' "{settlement.upper().replace("-", "")}" '}
    assert operator.get("/go", query_string=pasted).texts("#grid .event-type") == told
    page = operator.get("/events", query_string=pasted)
    assert page.texts(".event-type") == told
    assert ["Related" in row for row in page.texts("tbody tr")] == [True, True, False, False]

    script = Script(app, "operator")
    first = script.get(f"/api/v1/events?q={settlement}&limit=1").json
    second = script.get(f"/api/v1/events?q={settlement}&limit=1&cursor={first['next']}").json
    assert [each["items"][0]["eventType"] for each in (first, second)] == told[2:]
    assert second["next"] is None

    shared_by_all = operator.get(f"/events?q={story.id('PricingPolicyId')}")
    holders = [row for row in shared_by_all.texts("tbody tr") if "Related" not in row]
    assert ["settlement.fee_applied" in row for row in holders] == [True, True]
    assert len(shared_by_all.texts("tbody tr")) == len(told) + 1
    assert len(operator.get("/events?eventType=Settlement.*").texts(".event-type")) == 4
    assert len(script.get("/api/v1/events?eventType=settlement.*").json["items"]) == 4
    assert "No captured event matches" in operator.get("/events?q=%25").text
    assert [script.get(f"/api/v1/events?{query}").status_code for query in ("id=1", "q=a&cursor=x")] == [
        400,
        400,
    ]


def test_an_ari_event_is_found_by_a_nested_id_or_its_correlation_id(sim, ari_capture, operator):
    [delivery] = sim.ari.emit()
    sim.ari.emit("fx.rate_changed")
    sim.settle()

    for wanted in (delivery.event.subject["transfer_id"], delivery.event.correlation_id):
        assert operator.get(f"/events?q={wanted}").texts(".event-type") == ["transfer.completed"]
    assert "Current state" not in operator.get(f"/events/{delivery.event.id}").buttons


def test_current_state_is_the_resource_now_and_not_the_snapshot(sim, ish, capture, catch_up, operator):
    _, delivery = ish.emit("withdrawal.requested", Amount=AMOUNT)
    ish.emit("withdrawal.confirmed", WithdrawalId=delivery.event.payload["WithdrawalId"])
    catch_up()
    event = operator.get(f"/events/{delivery.id}")

    page = event.follow("Current state")
    assert page.texts("main h2") == ["Withdrawal Completed"]
    assert AMOUNT in page.text

    sim.faults.add(Fault.ERROR, path="/withdrawals/", status=403)
    assert "lacks the permission" in event.follow("Current state").text
