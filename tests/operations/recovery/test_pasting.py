"""Every word that was meant as an id is either used or named."""

import pytest

from dashboard.operations.recovery.pasting import DAMAGED
from tests.support.dead_letters import sent
from tests.support.visitor import Script


@pytest.fixture
def twins(mirror, ish, shop):
    """Two deliveries whose ids start alike. Only the first is a dead letter."""
    made = [ish.add_delivery(shop), ish.add_delivery(shop, status=2)]
    made[1].overrides = {"webhookDeliveryId": made[0].id[:9] + made[1].id[9:]}
    mirror.sync()
    return made


@pytest.mark.parametrize(
    "damage",
    [lambda id: id[1:], lambda id: id[:-1], lambda id: "o" + id[1:], lambda id: id.replace("-", "")[1:]],
    ids=["first lost", "last lost", "letter o", "no dashes"],
)
def test_a_damaged_id_in_a_sheet_is_named_to_the_end(mirror, operator, outage, damage):
    dead = outage(4)
    ids = [damage(dead[0].id), *(each.id for each in dead[1:])]
    sheet = "\n".join(f"order {n}\t2026-09-{n + 10}\t1250.00\t{each}" for n, each in enumerate(ids))

    preview = operator.get("/jobs/paste").press("Preview a redelivery", ids=sheet)
    assert preview.texts("#left-out td")[:2] == [ids[0], str(DAMAGED)]
    preview.press("Redeliver 3 dead letters", per_second="1000")
    mirror.run_jobs()

    page = operator.get(preview.url)
    assert page.texts("h1 .badge") == ["Done, with problems"]
    assert f"not counted above: 1. The first is {ids[0]}" in page.texts("#statement pre")[0]


def test_short_ids_work(operator, outage):
    dead = outage(7)
    pasted = " ".join([*(each.id[:8].upper() for each in dead), dead[0].id, "0badc0de"])

    preview = operator.get("/jobs/paste").press("Preview a redelivery", ids=pasted)

    assert preview.texts("#chosen code") == [each.id for each in dead]
    assert preview.texts("#left-out td") == ["0badc0de", "No delivery has this id."]


def test_an_ambiguous_short_id_is_named_and_never_guessed(app, hookwatch, operator, sim, twins, outage):
    short, [other] = twins[0].id[:8], outage(1)
    told = f"{short}: 2 deliveries start with this. Give the whole id."

    assert told in operator.get("/jobs/paste").press("Preview a redelivery", ids=short).refusal
    assert told in Script(app, "operator").post("/api/v1/redeliveries", {"ids": [short]}).json["detail"]
    assert told in hookwatch("redeliver", short, other.id[:8], "--yes").error
    assert sent(sim) == [other.id]


def test_the_api_takes_short_ids_and_names_what_it_cannot_use(app, outage):
    dead = outage(2)

    job = Script(app, "operator").post("/api/v1/redeliveries", {"ids": [dead[0].id[:8], dead[1].id[2:]]}).json

    assert (job["total"], job["leftOut"]) == (1, [{"subject": dead[1].id[2:], "reason": str(DAMAGED)}])
