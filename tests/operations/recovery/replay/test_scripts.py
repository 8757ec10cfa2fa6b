"""Replaying through the API and the command line."""

import pytest

from dashboard.operations.recovery.models import Job
from tests.support.visitor import Script


@pytest.fixture
def start(api, shop):
    return lambda **body: api(
        "POST", "/replays", {"endpoint": shop.id, "to": shop.id, "secret": shop.secret} | body
    )


def test_a_job_is_started_read_and_steered_and_takes_another_secret(
    api,
    mirror,
    shop,
    receiver,
    outage,
    start,
):
    outage(3)
    reply = start(secret="the-wrong-one", perSecond=1000)
    path = f"/replays/{reply.json['id']}"
    assert (reply.status_code, reply.location, reply.json["total"]) == (202, f"/api/v1{path}", 3)
    assert [api("POST", f"{path}/{verb}").json["state"] for verb in ("pause", "resume")] == [
        "paused",
        "running",
    ]
    mirror.run_jobs()

    paused = api("GET", path)
    assert (paused.json["pausedBy"], paused.json["sent"]) == ("canary", 0)
    assert "secret is probably wrong" in paused.json["note"]
    assert "the-wrong-one" not in paused.text
    api("POST", f"{path}/resume", {"secret": shop.secret})
    mirror.run_jobs()

    done = api("GET", path).json
    assert (done["state"], done["outcome"], done["sent"], len(receiver.processed)) == (
        "done",
        "delivered",
        3,
        3,
    )
    assert api("GET", f"/redeliveries/{done['id']}").status_code == 404


def test_ids_a_filter_or_an_earlier_job_narrow_it_and_cancelling_opens_the_rest(
    api,
    outage,
    start,
    states,
):
    dead = outage(3)
    job = start(ids=[dead[0].id.upper(), dead[1].id[:8]]).json
    assert states(dead) == ["redelivering", "redelivering", "open"]

    assert api("POST", f"/replays/{job['id']}/cancel").json["state"] == "cancelled"

    assert set(states(dead)) == {"open"}
    assert start(filter={"eventType": "refund.*"}).status_code == 404
    assert start(again=job["id"]).json["total"] == 2
    assert start(filter={"eventType": "settlement.*"}).json["total"] == 1


def test_a_request_that_cannot_be_meant_starts_nothing(app, ish, mirror, outage, start):
    outage(1)
    unlisted = ish.add_endpoint("http://app.localhost/hooks")
    mirror.sync()
    mistakes = [
        {"secret": ""},
        {"secret": None},
        {"ids": []},
        {"endpoint": ""},
        {"to": ""},
        {"to": "http://127.0.0.1/hooks"},
        {"filter": {"eventType": " "}},
        {"filter": {"colour": "red"}},
        {"ids": ["x"], "filter": {}},
    ]

    assert [start(**each).status_code for each in mistakes] == [400] * len(mistakes)
    refused = start(to=unlisted.id)
    assert (refused.status_code, "HOOKWATCH_REPLAY_HOSTS" in refused.json["detail"]) == (409, True)
    assert Script(app, "viewer").post("/api/v1/replays", {}).status_code == 403
    assert mirror.all(Job) == []


def test_the_command_previews_asks_and_sends(hookwatch, mirror, shop, receiver, outage, monkeypatch):
    outage(2)
    command = ("replay-job", "--endpoint", shop.id, "--per-second", "1000")

    dry = hookwatch(*command, "--dry-run").out
    assert "2 events that" in dry
    assert "The signing secret is missing" in dry
    assert "WEBHOOK_SECRET" in hookwatch(*command, "--yes").error
    monkeypatch.setenv("WEBHOOK_SECRET", shop.secret)
    assert "Add --yes" in hookwatch(*command).error
    assert receiver.received == []

    done = hookwatch(*command, "--yes")

    assert (done.failed, len(receiver.processed)) == (False, 2)
    assert "Delivered: 2" in done.out
    assert shop.secret not in done.out + done.error


def test_the_command_fails_on_a_wrong_secret_and_leaves_the_queue_as_it_was(
    hookwatch, mirror, shop, outage, states
):
    dead = outage(2)

    result = hookwatch("replay-job", "--endpoint", shop.id, "--secret-stdin", "--yes", stdin="wrong\n")

    assert "The signing secret is probably wrong." in result.error
    assert (set(states(dead)), mirror.all(Job)[0].secret) == ({"open"}, None)
