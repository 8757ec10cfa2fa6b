"""The signature doctor: its diagnoses, its page and its command."""

import base64
import hmac
import io
import json
import logging
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from dashboard.audit.models import Entry
from dashboard.cli import hookwatch
from dashboard.providers.doctor import diagnose

AT = 1_700_000_000
NOW = datetime.fromtimestamp(AT, UTC)
SECRET = "whsec_c2VjcmV0MTIz"
BODY = b'{"Id":"a b, c","Amount":1.100000000000000001,"Reason":"N\\u00F3 \\u002B"}'
PRETTY = '{\n  "Id": "a b, c",\n  "Amount": 1.100000000000000001,\n  "Reason": "Nó +"\n}'.encode()
VECTOR = "6a939b0c71853d606167625a15168ee9188c6a511c773ef4f42d307f3849e50f"


def headers(provider="ishtaran", key=SECRET, body=BODY, at=AT, before=None, encode=bytes.hex):
    signature = encode(
        hmac.digest(key.encode(), (f"{at}." if before is None else before).encode() + body, "sha256")
    )
    if provider == "ari":
        return f"X-Webhook-Signature: t={at},v1={signature}"
    return f"X-Webhook-Signature: {signature}\nX-Webhook-Timestamp: {at}"


def in_base64(digest):
    return base64.b64encode(digest).decode()


@pytest.mark.parametrize("provider", ["ishtaran", "ari"])
@pytest.mark.parametrize(
    ("signed", "given", "causes"),
    [
        ({}, {}, []),
        ({}, {"body": PRETTY}, ["reserialized"]),
        ({"body": b'{"b": 1, "a": 2}'}, {"body": b'{"b":1,"a":2}'}, ["reserialized"]),
        ({}, {"body": BODY + b"\n"}, ["extra_newline"]),
        ({}, {"body": BODY + b"\r\n"}, ["extra_newline"]),
        ({"body": BODY + b"\n"}, {}, ["missing_newline"]),
        ({"body": PRETTY}, {"body": PRETTY.replace(b"\n", b"\r\n")}, ["line_ends"]),
        ({"at": AT - 301}, {}, ["stale"]),
        ({"at": AT + 301}, {}, ["future"]),
        ({"at": AT * 1000 + 123}, {}, ["milliseconds"]),
        ({"before": f"{AT}000."}, {}, ["milliseconds"]),
        ({}, {"secret": f" {SECRET}\n"}, ["secret_spaces"]),
        ({"key": f"{SECRET}\n"}, {}, ["signer_spaces"]),
        ({}, {"secret": f'"{SECRET}"'}, ["secret_quotes"]),
        ({}, {"secret": SECRET.removeprefix("whsec_")}, ["missing_prefix"]),
        ({"key": SECRET.removeprefix("whsec_")}, {}, ["signed_without_prefix"]),
        ({"key": "secret123"}, {}, ["decoded_secret"]),
        ({"encode": in_base64}, {}, ["base64"]),
        ({"before": ""}, {}, ["timestamp_left_out"]),
        ({"at": AT - 900, "encode": in_base64}, {"body": BODY + b"\n"}, ["extra_newline", "base64", "stale"]),
        ({"key": "another"}, {}, ["unexplained"]),
        ({}, {"body": BODY.replace(b"1.1", b"9.1")}, ["unexplained"]),
        ({}, {"body": b"\xff" + b"[" * 5000}, ["unexplained"]),
    ],
)
def test_it_names_the_mistake(provider, signed, given, causes):
    found = diagnose(
        None, given.get("secret", SECRET), headers(provider, **signed), given.get("body", BODY), NOW
    )

    assert found.causes == causes
    assert found.provider.lower() == provider


def test_each_provider_has_its_own_window_for_the_future():
    found = [
        diagnose(None, SECRET, headers(name, at=AT + 61), BODY, NOW).causes for name in ("ishtaran", "ari")
    ]

    assert found == [[], ["future"]]


@pytest.mark.parametrize(
    "pasted",
    [
        f"POST / HTTP/1.1\r\nx-webhook-timestamp:{AT}\r\nX-WEBHOOK-SIGNATURE:  {VECTOR.upper()} \r\nHost: a",
        f"curl -H 'X-Webhook-Signature: {VECTOR}' \\\n -H \"X-Webhook-Timestamp: {AT}\"",
        json.dumps({"X-Webhook-Signature": [VECTOR], "X-Webhook-Timestamp": AT, "Accept": "*/*"}),
        f"HTTP_X_WEBHOOK_SIGNATURE={VECTOR} HTTP_X_WEBHOOK_TIMESTAMP={AT}",
        f"x-webhook-signature\n{VECTOR}\nx-webhook-timestamp\n{AT}",
        f"X-Webhook-Signature: t={AT}, v1=00, v1={VECTOR}",
    ],
)
def test_it_reads_headers_as_people_paste_them(pasted):
    assert diagnose(None, "topsecret", pasted, b'{"a":1}', NOW).causes == []


def test_it_says_what_is_missing_or_belongs_to_the_other_provider():
    assert diagnose(None, " ", "Host: a", BODY, NOW).causes == ["no_secret", "no_signature", "no_timestamp"]
    assert diagnose(None, SECRET, f"X-Webhook-Signature: {VECTOR}", BODY, NOW).causes == ["no_timestamp"]
    assert diagnose("ishtaran", SECRET, headers("ari"), BODY, NOW).causes == ["other_provider"]
    assert diagnose("ari", SECRET, headers(), BODY, NOW).causes == ["other_provider"]


def test_the_page_keeps_nothing_and_never_sends_the_secret_back(mirror, viewer, caplog):
    caplog.set_level(logging.DEBUG)
    entries, form = len(mirror.all(Entry)), viewer.get("/doctor")
    typed = {"secret": SECRET, "headers": headers(body=PRETTY), "at": NOW.isoformat(), "file": None}

    page = form.press("Check the signature", body=PRETTY.decode().replace("\n", "\r\n"), **typed)
    upload = (io.BytesIO(PRETTY.replace(b"\n", b"\r\n")), "body.json")
    uploaded = form.press("Check the signature", **typed | {"file": upload})

    assert page.texts("#verdict") == ["Valid. A receiver for Ishtaran should accept this request."]
    assert "line ends were changed" in uploaded.text
    assert SECRET not in page.html + caplog.text
    assert len(mirror.all(Entry)) == entries


def test_the_command_exits_with_zero_only_for_a_valid_request():
    def run(body):
        arguments = ["doctor", "-H", headers("ari"), "--body", "-", "--at", NOW.isoformat()]
        return CliRunner().invoke(hookwatch, arguments, input=body, env={"WEBHOOK_SECRET": SECRET})

    good, bad = run(BODY), run(BODY + b"\n")

    assert (good.exit_code, good.output) == (0, "Valid. A receiver for ARi should accept this request.\n")
    assert bad.exit_code == 1
    assert bad.output.startswith("The body has a trailing newline")
