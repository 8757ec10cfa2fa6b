"""Business ids, amounts and outcomes in Dead letters and Events, and who may see or search them."""

import csv
import io
import re

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.simulator.ishtaran.assets import asset_network_id
from tests.support.visitor import Script

AMOUNT = "0.000000000000000001"
ID = "abcdef12-0000-4000-8000-000000000001"
UNUSED = "abcdef99-0000-4000-8000-000000000001"


@pytest.fixture
def dead(ish, receiver, capture, work):
    """A settlement that died alone, and three refunds that died in one burst."""
    receiver.fail(503)
    work()
    ish.emit(
        "settlement.executed", SettlementId=ID, GrossAmount=AMOUNT, AssetNetworkId=asset_network_id("DAI")
    )
    refunds = [ish.emit("refund.executed")[0].event.payload["RefundId"] for _ in range(3)]
    work(6 * 3600)
    return refunds


def stated(rows, *more):
    return sorted(tuple(row[name] or "" for name in ("resourceId", "amount", "asset", *more)) for row in rows)


def read_csv(reply):
    return list(csv.DictReader(io.StringIO(reply.text)))


def test_a_dead_letter_has_its_id_and_amount_but_no_row_of_a_group_claims_one(app, operator, dead):
    script = Script(app, "operator")
    expected = [("", "", "", "group")] * 3 + [(ID, AMOUNT, "DAI", "unique")]

    assert stated(script.get("/api/v1/dead-letters").json["items"], "match") == expected
    assert stated(read_csv(script.get("/dead-letters.csv")), "match") == expected
    page = operator.get("/dead-letters")
    assert sorted(page.texts("td.payment")) == [f"{AMOUNT} DAI {ID}", *["One of 3 events"] * 3]
    assert not any(refund in page.html for refund in dead)


def test_an_event_has_its_id_amount_and_outcome(app, operator, dead):
    script, expected = Script(app, "operator"), [(ID, AMOUNT, "DAI", "probably_missed_it")]

    assert stated(script.get("/api/v1/events?q=ABCDEF12").json["items"], "outcome") == expected
    assert stated(read_csv(script.get(f"/events.csv?q={ID}")), "outcome") == expected
    assert (
        f"{ID} {AMOUNT} DAI Probably did not arrive" in operator.get(f"/events?q={ID}").texts("tbody tr")[0]
    )


def test_dead_letters_are_found_by_a_business_id(app, operator, dead):
    script = Script(app, "operator")

    for text, types in {
        ID: ["settlement.executed"],
        "ABCDEF12": ["settlement.executed"],
        dead[0]: ["refund.executed"] * 3,
        UNUSED: [],
    }.items():
        assert operator.get(f"/dead-letters?q={text}").texts("tbody .event-type") == types
        assert [
            row["eventType"] for row in script.get(f"/api/v1/dead-letters?q={text}").json["items"]
        ] == types


def test_a_bulk_action_covers_the_rows_found_and_keeps_the_id_from_viewers(operator, viewer, dead):
    preview = operator.get(f"/dead-letters?q={ID}").press("Redeliver 1 dead letter…")
    job = preview.press("Redeliver 1 dead letter")

    assert "Search: an id in the payload" in job.text
    for url in (job.url, "/jobs", "/audit"):
        assert ID not in viewer.get(url).html


def test_a_viewer_sees_nothing_of_a_payload(app, viewer, dead):
    script = Script(app, "viewer")
    pages = [viewer.get(url) for url in ("/dead-letters", "/events")]
    pages += [viewer.get(link["href"]) for link in pages[0].soup.select("tbody .id a")]
    texts = [page.html for page in pages] + [
        script.get(url).text for url in ("/api/v1/dead-letters", "/dead-letters.csv")
    ]

    assert len(pages) == 6
    for secret in (ID[:8], AMOUNT, "DAI<", '"DAI"', *dead):
        assert not any(secret in text for text in texts)


@pytest.mark.parametrize("length", [8, 36])
def test_a_viewers_search_cannot_tell_a_real_id_from_any_other(app, viewer, dead, length):
    script = Script(app, "viewer")

    def answers(text):
        pages = [
            viewer.get(f"{path}?q={text}") for path in ("/dead-letters", "/deliveries", "/events", "/go")
        ]
        replies = [script.get(f"{path}?q={text}") for path in ("/api/v1/dead-letters", "/dead-letters.csv")]
        return [
            re.sub(text, "", each) for each in (*(p.url + p.text for p in pages), *(r.text for r in replies))
        ]

    assert answers(ID[:length]) == answers(UNUSED[:length])


def test_more_rows_cost_no_more_queries_and_no_request(sim, app, ish, operator, dead, work):
    script = Script(app, "operator")

    def cost():
        statements, before = [], len(sim.calls)
        sa.event.listen(db.engine, "before_cursor_execute", note := lambda *args: statements.append(args[2]))
        for url in ("/dead-letters", "/events", "/payments"):
            assert operator.get(url).status == 200
        for url in ("/api/v1/dead-letters", "/api/v1/events", "/events.csv", "/dead-letters.csv"):
            assert script.get(url).status_code == 200
        sa.event.remove(db.engine, "before_cursor_execute", note)
        return len(statements), len(sim.calls) - before

    cost()
    few, _ = cost()
    for _ in range(12):
        ish.emit("withdrawal.requested")
        sim.advance(10)
    work(6 * 3600)
    cost()
    many, requests = cost()

    assert many <= few
    assert requests == 0


@pytest.mark.engines("sqlite")
def test_a_search_by_business_id_does_not_walk_an_endpoints_dead_letters(operator, dead):
    queries = []

    def note(_connection, _cursor, statement, parameters, *_):
        queries.append((statement, parameters))

    sa.event.listen(db.engine, "before_cursor_execute", note)
    assert len(operator.get(f"/dead-letters?q={ID}").texts("tbody tr")) == 1
    sa.event.remove(db.engine, "before_cursor_execute", note)

    steps = [
        step.detail
        for statement, parameters in queries
        if "event_keys" in statement
        for step in db.session.connection().exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
        if " chains " in f"{step.detail} "
    ]
    assert steps
    assert [step for step in steps if not re.search(r"\((rowid|provider_id)=", step)] == []
