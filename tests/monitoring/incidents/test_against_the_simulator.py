"""Seeded outages with capture on: every count and total equals the simulator's own records, to the last decimal."""

from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from dashboard.mirror.payments import actions as payments
from dashboard.monitoring.incidents import periodic_tasks
from dashboard.operations.recovery import dismissing
from dashboard.operations.recovery.models import Purpose
from dashboard.simulator.ishtaran.assets import SYMBOLS
from dashboard.simulator.ishtaran.deliveries import Status
from tests.mirror.events.conftest import capture, catch_up, connection_settings, listener, served  # noqa: F401
from tests.monitoring.incidents.conftest import rows_of
from tests.support.mirror import ACTOR
from tests.support.visitor import Script

FIELDS = {
    "settlement.executed": ("SettlementId", "GrossAmount"),
    "withdrawal.requested": ("WithdrawalId", "Amount"),
    "withdrawal.rejected": ("WithdrawalId", None),
}
HUGE = Decimal("98765432109876.123456789012345678")
"""It has more digits than the default context keeps."""
MISSING = {"retrying", "unresolved", "dismissed"}
NOTHING = dict.fromkeys(("retrying", "late", "recovered", "unresolved", "dismissed"), 0)


class Books:
    """Plays the traffic, and keeps what the simulator says of each outage."""

    def __init__(self, sim, shop, rng):
        self.sim, self.shop, self.rng = sim, shop, rng
        self.outages, self.dismissed = [], set()

    def traffic(self, minutes, gap=(100, 280)):
        made, left = [], minutes * 60
        while (left := left - (wait := self.rng.uniform(*gap))) > 0:
            self.sim.advance(wait)
            event_type = self.rng.choice(list(FIELDS))
            for _ in range(self.rng.choice([1, 1, 3])):
                huge = (
                    {FIELDS[event_type][1]: HUGE} if FIELDS[event_type][1] and self.rng.random() < 0.3 else {}
                )
                made.append(self.sim.ishtaran.emit(event_type, **huge)[0])
                self.sim.advance(0.05)
        return made

    def outage(self, minutes, gap=(100, 280)):
        self.shop.receiver.fail(self.rng.choice([500, 503, "refused"]))
        self.outages.append(self.traffic(minutes, gap))
        self.sim.advance(60)

    def mend(self, minutes):
        self.shop.receiver.mend()
        self.traffic(minutes)

    def outcome(self, delivery):
        if delivery.status != Status.DEAD_LETTER:
            return "late" if delivery.status == Status.DELIVERED else "retrying"
        again = [each for each in self.shop.log.rows if each.redelivered_from_id == delivery.id]
        if any(each.status == Status.DELIVERED for each in again):
            return "recovered"
        return "dismissed" if delivery.id in self.dismissed else "unresolved"

    def knowable(self, delivery, deliveries):
        """Nothing tells apart the events of one burst."""
        burst = [
            each for each in deliveries if abs((each.created_at - delivery.created_at).total_seconds()) < 1
        ]
        outcomes = set(map(self.outcome, burst))
        if len(outcomes) == 1:
            return outcomes.pop()
        return "not_arrived" if outcomes <= MISSING else "uncertain" if outcomes & MISSING else "arrived"

    def payment(self, delivery):
        id_field, amount_field = FIELDS[delivery.event_type]
        payload, story = delivery.event.payload, delivery.event.story
        if amount_field is None:
            return delivery.event_type, payload[id_field], None, None
        return (
            delivery.event_type,
            payload[id_field],
            payload[amount_field],
            SYMBOLS[story.id("AssetNetworkId")],
        )

    def totals(self, deliveries):
        """Fractions, so that the check shares no arithmetic with what it checks."""
        amounts = defaultdict(list)
        for event_type, _id, amount, asset in map(self.payment, deliveries):
            if amount:
                amounts[event_type, asset].append(Fraction(amount))
        return {key: (len(each), sum(each)) for key, each in amounts.items()}


def check(books, script, operator):
    answers = script.get("/api/v1/incidents").json["items"][::-1]
    assert len(answers) == len(books.outages)
    for answer, deliveries in zip(answers, books.outages, strict=True):
        url = f"/incidents/{answer['id']}"
        assert answer["startedAt"][:19] == deliveries[0].created_at.isoformat()[:19]
        assert answer["counts"] == NOTHING | Counter(map(books.outcome, deliveries))
        assert answer["unidentified"] == 0
        totals = {
            (row["eventType"], row["asset"]): (row["count"], Fraction(row["total"]))
            for row in answer["amounts"]
        }
        assert totals == books.totals(deliveries)

        rows = rows_of(script.get(f"{url}.csv"))
        listed = {
            (
                row["eventType"],
                row["resourceId"],
                *((Decimal(row["amount"]), row["asset"]) if row["amount"] else (None, None)),
            ): row["outcome"]
            for row in rows
        }
        assert len(rows) == len(deliveries)
        assert listed == {books.payment(each): books.knowable(each, deliveries) for each in deliveries}

        surely_missing = [
            each for each in deliveries if listed[books.payment(each)] in (*MISSING, "not_arrived")
        ]
        shown = [
            Fraction(each["value"]) for each in operator.get(url).soup.select("#money td:last-child data")
        ]
        assert sorted(shown) == sorted(total for _count, total in books.totals(surely_missing).values())
        assert all(row["total"] in script.get(f"{url}.md").text for row in answer["amounts"])
    return answers


@pytest.fixture
def work(catch_up, mirror):  # noqa: F811
    def work():
        catch_up(3)
        payments.catch_up(mirror.connection)
        periodic_tasks.run_all()

    return work


@pytest.mark.scale
@pytest.mark.usefixtures("capture")
@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("seed", [3])
def test_every_count_and_total_equals_the_simulators(seed, sim, shop, mirror, work, script, operator):
    books, sim.auto = Books(sim, shop, Random(seed)), False
    books.traffic(10)
    books.outage(400, gap=(600, 1500))
    work()
    assert [each["state"] for each in check(books, script, operator)] == ["ongoing"]

    books.mend(20)
    books.outage(25)
    work()
    first, second = check(books, script, operator)
    assert first["counts"]["unresolved"] > 0 < first["counts"]["retrying"]
    assert (first["state"], second["state"]) == ("unresolved", "ongoing")

    books.mend(10)
    sim.advance(5 * 3600)
    books.outage(12)
    sim.advance(6 * 3600)
    books.mend(10)
    work()
    first, second, third = check(books, script, operator)
    assert second["state"] == "closed"

    sim.auto = True
    mirror.start_job(incident=str(first["id"]))
    mirror.run_jobs()
    sim.settle()
    mirror.sync()
    dismissing.dismiss_all(
        mirror.preview(Purpose.DISMISS, incident=str(third["id"])), "Booked by hand", ACTOR
    )
    books.dismissed = {each.id for each in books.outages[2]}
    assert [each["state"] for each in check(books, script, operator)] == ["closed"] * 3


@pytest.mark.usefixtures("capture")
def test_a_viewer_gets_nothing_from_a_payload(stage, work, app, viewer, script):
    failed = stage.outage(dead=True)
    work()
    payloads = [each.event.payload for each in failed]
    secrets = [str(each[name]) for each in payloads for name in ("SettlementId", "GrossAmount")]
    assert all(each in script.get("/incidents/1.csv").text for each in secrets)
    secrets += [row["total"][-12:] for row in script.get("/api/v1/incidents/1").json["amounts"]]
    token = Script(app, "viewer")
    texts = [
        token.get(url).text
        for url in ("/incidents/1.csv", "/incidents/1.md", "/api/v1/incidents", "/api/v1/incidents/1")
    ]
    for text in (*texts, viewer.get("/incidents/1").html):
        assert [each for each in (*secrets, *SYMBOLS.values()) if each in text] == []
    assert [row["deliveryId"] for row in rows_of(token.get("/incidents/1.csv"))] == [
        each.id for each in failed
    ]


def test_events_from_before_capture_are_counted_and_are_in_no_total(stage, request, script):
    stage.outage(2, mend=False)
    request.getfixturevalue("capture")
    captured = stage.outage(3, dead=True)
    request.getfixturevalue("work")()
    answer = script.get("/api/v1/incidents/1").json
    assert (answer["counts"]["unresolved"], answer["unidentified"]) == (5, 2)
    assert sum(Fraction(row["total"]) for row in answer["amounts"]) == sum(
        Fraction(each.event.payload["GrossAmount"]) for each in captured
    )
    assert [row["identified"] for row in rows_of(script.get("/incidents/1.csv"))] == ["True"] * 3 + [
        "False"
    ] * 2
