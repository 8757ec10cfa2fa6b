"""The `simulate` command, against receivers good and bad."""

import json

import pytest
from click.testing import CliRunner
from ishtaran.webhook.webhook_signature_verifier import verify_webhook_signature
from werkzeug import Response

from dashboard.simulator.command import simulate
from dashboard.simulator.signing import SignedRequest, is_signed_with
from tests.support.manual import block_with, run_script
from tests.support.processes import Installation

SECRET = "whsec_test"


def run(url, *options, secret=SECRET):
    arguments = ["--to", url, "--speed", "10000000", *options]
    return CliRunner().invoke(simulate, arguments, env={"WEBHOOK_SECRET": secret})


def careful_app(request):
    signature, timestamp = request.headers["X-Webhook-Signature"], request.headers.get("X-Webhook-Timestamp")
    if timestamp is None:
        timestamp, signature = signature.removeprefix("t=").split(",v1=")
    valid = verify_webhook_signature(request.get_data(as_text=True), signature, timestamp, SECRET)
    return Response(status=204 if valid else 401)


@pytest.mark.parametrize("provider", ["ishtaran", "ari"])
def test_a_careful_receiver_passes_every_check(serve, provider):
    result = run(serve(careful_app), "--provider", provider, "--check")
    assert (result.exit_code, result.stdout.count("pass  ")) == (0, 5)


def test_the_documented_commands_run(serve, tmp_path):
    documented = block_with("hookwatch simulate", "local-development.md")
    script = documented.replace("the-secret-your-app-expects", SECRET)
    printed = run_script(
        Installation(tmp_path), script.replace("http://localhost:3000/hooks", serve(careful_app))
    )
    assert "Delivered 5 events." in printed
    assert printed.count("pass  ") == 5


def test_the_check_names_what_a_careless_receiver_let_in(serve):
    def app_with_no_clock(request):
        signed = is_signed_with(SECRET, SignedRequest(request.headers, request.get_data()))
        return Response(status=204 if signed else 401)

    result = run(serve(app_with_no_clock), "--check")
    assert (result.exit_code, result.stderr) == (1, "Error: The receiver did not refuse a stale timestamp.\n")


def test_a_receiver_that_refuses_everything_passes_nothing(serve):
    result = run(serve(careful_app), "--check", "--secret", "another")
    assert (result.exit_code, result.stdout.count("pass")) == (1, 0)


def test_it_sends_distinct_events_of_the_chosen_type(receiver):
    result = run(receiver.url, "--count", "3", "--event-type", "refund.executed")
    assert result.stdout.endswith("Delivered 3 events.\n")
    assert len({json.loads(got.body)["RefundId"] for got in receiver.received}) == 3


def test_late_retries_keep_their_id_and_a_real_timestamp(serve):
    ids = []

    def recovering_app(request):
        ids.append(request.headers["X-Webhook-Delivery-Id"])
        return careful_app(request) if len(ids) == 9 else Response(status=503)

    assert run(serve(recovering_app)).exit_code == 0
    assert ids == [ids[0]] * 9


def test_a_receiver_that_is_down_ends_in_one_line(closed_url):
    result = run(closed_url)
    assert result.exit_code == 1
    assert result.stderr == "Error: Not delivered after 10 attempts: connection refused\n"


def test_a_reply_cannot_steer_the_terminal(serve):
    result = run(serve(lambda request: Response("\x1b[2Jgone\r\nnext\u202e")))
    assert r"HTTP 200 \x1b[2Jgone next\u202e" in result.stdout


@pytest.mark.parametrize(
    "url", ["https://app.example.com/hooks", "http://localhost@example.com/", "localhost:1"]
)
def test_only_loopback_is_allowed(url, monkeypatch):
    monkeypatch.setattr("dashboard.simulator.command.post", lambda *args: pytest.fail("it tried to send"))
    result = run(url)
    assert result.exit_code == 1
    assert "loopback" in result.stderr


def test_a_missing_secret_or_unknown_type_is_named(receiver):
    assert "WEBHOOK_SECRET" in run(receiver.url, secret=None).stderr
    assert "refund.executed" in run(receiver.url, "--event-type", "refund.excuted").stderr
    assert receiver.received == []
