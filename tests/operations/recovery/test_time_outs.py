"""A preview leaves out what timed out, lists it, and sends the rest."""

import pytest

from dashboard.operations.recovery import time_outs
from tests.entrypoints.web.test_guidance import TIME_OUT
from tests.support.mirror import calls
from tests.support.visitor import Script


@pytest.fixture
def timed_out(outage):
    """Three that timed out or were cut off, beside two others."""
    outage(2)
    return [*outage(2, last_error=TIME_OUT), *outage(1, last_error="Connection reset by peer")]


@pytest.fixture
def only_the_others_were_sent(mirror, sim, timed_out):
    def check():
        mirror.run_jobs()
        assert len(calls(sim, "/redeliver")) == 2
        assert [mirror.chain(each).state for each in timed_out] == ["open"] * 3

    return check


def test_in_the_browser(monkeypatch, operator, timed_out, only_the_others_were_sent):
    monkeypatch.setattr(time_outs, "BATCH", 2)
    whole = operator.get("/dead-letters").press("Redeliver 5 dead letters…")

    whole.press("Leave out 3 that timed out or were cut off")
    rest = whole.press("Leave out 3 that timed out or were cut off")

    assert sorted(rest.texts("#left-out .lead")) == sorted(each.id for each in timed_out)
    assert rest.follow("Export CSV").html.count("left_out") == 3
    assert "has changed since" in whole.press("Redeliver 5 dead letters").refusal
    rest.press("Redeliver 2 dead letters", per_second="1000")
    assert "has already started" in whole.press("Leave out 3 that timed out or were cut off").refusal
    only_the_others_were_sent()


def test_in_the_api(app, shop, timed_out, only_the_others_were_sent):
    asked = {"filter": {"endpoint": shop.id}, "leaveOutTimedOut": True, "perSecond": 1000}

    job = Script(app, "operator").post("/api/v1/redeliveries", asked).json

    assert {each["subject"] for each in job["leftOut"]} == {each.id for each in timed_out}
    only_the_others_were_sent()


def test_on_the_command_line(hookwatch, timed_out, only_the_others_were_sent):
    result = hookwatch("redeliver", "--all", "--leave-out-timed-out", "--per-second", "1000", "--yes")

    assert not result.failed
    assert all(f"Left out: {each.id}. It timed out" in result.out for each in timed_out)
    only_the_others_were_sent()


def test_an_endpoint_with_nothing_left_needs_no_canary(mirror, ish, outage):
    outage(2)
    outage(1, ish.add_endpoint("https://slow.example.com/hooks"), last_error=TIME_OUT)
    job = mirror.preview()

    time_outs.leave_out(job)

    assert [each.endpoint.host for each in job.job_endpoints] == ["shop.example.com"]
