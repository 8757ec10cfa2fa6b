import codecs
import csv
import io

import pytest

from tests.support.dead_letters import dismiss
from tests.support.visitor import Script


def read(reply):
    assert (reply.status_code, reply.mimetype) == (200, "text/csv")
    return list(csv.DictReader(io.StringIO(reply.data.decode("utf-8-sig"), newline="")))


def test_it_streams_every_row_that_matches(app, mirror, viewer, ish, shop):
    wanted = {ish.add_delivery(shop, "deposit.confirmed").id for _ in range(1200)}
    ish.add_delivery(shop, "refund.executed")
    mirror.sync()

    for caller in (viewer, Script(app, "viewer")):
        for name in ("deliveries", "dead-letters"):
            reply = caller.send("GET", f"/{name}.csv?eventType=deposit.*&connection=ishtaran")
            assert "Content-Length" not in reply.headers
            assert sorted(row["id"] for row in read(reply)) == sorted(wanted)
    assert viewer.get("/deliveries.csv?status=nope").status == 400
    assert viewer.get("/audit.csv?outcome=nope").status == 400


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =HYPERLINK(1)"])
def test_no_cell_runs_as_a_formula(mirror, operator, ish, shop, text):
    ish.add_delivery(shop, text, last_error=text)
    mirror.sync()
    [row] = read(operator.send("GET", "/deliveries.csv"))
    assert (row["lastError"], row["eventType"]) == (f"'{text}", f"'{text}")

    dismiss(operator.get("/dead-letters"), text)
    [entry] = read(operator.send("GET", "/audit.csv?action=dead_letter.dismiss"))
    assert entry["detail"] == f"'{text.strip()}"


def test_a_download_from_the_browser_starts_with_a_byte_order_mark_and_a_tokens_does_not(
    app, mirror, operator, ish, shop
):
    ish.add_delivery(shop, last_error="Conexão recusada")
    mirror.sync()
    job, script = mirror.preview(), Script(app, "operator")

    for name in ("deliveries", "dead-letters", "endpoints", "audit", "events", f"jobs/{job.id}"):
        plain = script.get(f"/{name}.csv").data
        assert plain.startswith((b"id,", b"at,"))
        assert operator.send("GET", f"/{name}.csv").data == codecs.BOM_UTF8 + plain


def test_endpoints_and_a_jobs_items_can_be_exported(mirror, viewer, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    job = mirror.start_job()
    mirror.run_jobs()

    assert [row["url"] for row in read(viewer.send("GET", "/endpoints.csv"))] == [shop.url]
    assert read(viewer.send("GET", f"/jobs/{job.id}.csv")) == [
        {"id": dead.id, "fate": "recovered", "reason": "", "status": "", "tookMs": ""}
    ]
