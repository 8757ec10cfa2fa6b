"""The signature doctor: its diagnoses, its page and its command."""

import base64
import hmac
import io
import json
import logging
from datetime import UTC, datetime
from random import Random

import pytest
from click.testing import CliRunner

from dashboard.audit.models import Entry
from dashboard.core.handovers import Handover
from dashboard.entrypoints.cli import hookwatch
from dashboard.providers.doctor import Mistake, diagnose, explain
from dashboard.providers.doctor.results import Clue, Diagnosis
from dashboard.providers.registry import PROVIDERS
from dashboard.simulator.ishtaran.books import Books
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS

AT = 1_700_000_000
NOW = datetime.fromtimestamp(AT, UTC)
SECRET = "whsec_c2VjcmV0MTIz"
BODY = b'{"Id":"a b, c","Amount":1.100000000000000001,"Reason":"N\\u00F3 \\u002B"}'
PRETTY = '{\n  "Id": "a b, c",\n  "Amount": 1.100000000000000001,\n  "Reason": "Nó +"\n}'.encode()
LONG_AMOUNT = b'{"Amount":81.669597299353150618}'
NESTED = b'{"d":1,"c":2,"b":3,"a":{"z":1,"y":2}}'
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
    ("signed", "given", "mistakes"),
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
def test_it_names_the_mistake(provider, signed, given, mistakes):
    found = diagnose(
        None, given.get("secret", SECRET), headers(provider, **signed), given.get("body", BODY), NOW
    )

    assert found.mistakes == mistakes
    assert found.provider is PROVIDERS[provider]
    assert [each.mistake for each in explain(found)] == mistakes


def test_each_provider_has_its_own_window_for_the_future():
    found = [
        diagnose(None, SECRET, headers(name, at=AT + 61), BODY, NOW).mistakes for name in ("ishtaran", "ari")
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
    assert diagnose(None, "topsecret", pasted, b'{"a":1}', NOW).mistakes == []


def each(pairs, form, separator):
    return separator.join(form % pair for pair in pairs)


LOGS = {
    "JSON with arrays": lambda pairs: json.dumps({name: [value] for name, value in pairs}, indent=2),
    "JSON in a string": lambda pairs: json.dumps({"msg": json.dumps(dict(pairs), indent=1)}),
    "JSON pairs": json.dumps,
    "HAR": lambda pairs: json.dumps([{"name": name, "value": value} for name, value in pairs]),
    "Go": lambda pairs: f"map[{each(pairs, '%s:[%s]', ' ')}]",
    "Go syntax": lambda pairs: "http.Header{" + each(pairs, '"%s":[]string{"%s"}', ", ") + "}",
    "Java": lambda pairs: "{" + each(pairs, "%s=%s", ", ") + "}",
    "Java with lists": lambda pairs: "{" + each(pairs, "%s=[%s]", ", ") + "}",
    "Spring": lambda pairs: "[" + each(pairs, '%s:"%s"', ", ") + "]",
    "ASGI": lambda pairs: repr([(name.lower().encode(), value.encode()) for name, value in pairs]),
    "logfmt": lambda pairs: (
        'msg="bad X-Webhook-Signature header" ' + each(pairs, "%s=%s", " ").replace("-", "_")
    ),
    "PHP": lambda pairs: each(pairs, "[%s] => Array\n(\n  [0] => %s\n)", "\n"),
}


@pytest.mark.parametrize("provider", ["ishtaran", "ari"])
@pytest.mark.parametrize("log", LOGS)
def test_it_reads_headers_as_programs_log_them(log, provider):
    pairs = [tuple(line.split(": ")) for line in headers(provider).splitlines()]
    logged = LOGS[log]([*pairs, ("Content-Length", str(len(BODY))), ("Via", "1.1")])

    assert diagnose(None, SECRET, logged, BODY, NOW).mistakes == []
    cut = diagnose(None, SECRET, logged, BODY[:-2], NOW)
    assert (cut.mistakes, cut.clues, cut.content_length) == (["other_length"], ["other_length"], len(BODY))


def test_an_empty_header_does_not_take_the_next_ones_value():
    assert diagnose(None, SECRET, f"X-Webhook-Signature:\nX-Webhook-Timestamp: {AT}", BODY, NOW).mistakes == [
        "no_signature"
    ]


def through_python(body, **options):
    return json.dumps(json.loads(body), **options).encode()


def through_javascript(body, **options):
    """As JSON.stringify(JSON.parse(body)) writes it: compact, and with 100.0 as 100."""
    document = json.loads(body, parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False, **options).encode()


def ishtaran_bodies(**amounts):
    books = Books(Random(1))
    return {
        name: books.record(name, NOW, {key: value for key, value in amounts.items() if key in fields}).body
        for name, fields in EVENT_FIELDS.items()
    }


@pytest.mark.parametrize("parser", [through_python, through_javascript])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_it_proves_that_any_event_was_reserialized_when_its_amounts_lost_their_zeros(parser, sort_keys):
    bodies = ishtaran_bodies(
        Amount="250.00",
        GrossAmount="100.00",
        DistributableAmount="99.10",
        FeeAmount="0.90",
        PlatformFeeAmount="0.90",
    )
    assert len(bodies) == 36

    for name, body in bodies.items():
        given = parser(body, sort_keys=sort_keys)
        found = diagnose(None, SECRET, f"{headers(body=body)}\nContent-Length: {len(body)}", given, NOW)
        assert found.mistakes == (["reserialized"] if given != body else []), name


@pytest.mark.parametrize(
    "body", [b'{"A":1.50,"B":2.000000,"C":7}', b'{"A":0.000010000000000000}', b'{"a":{"b":[10.0]}}']
)
def test_it_finds_lost_zeros_without_a_content_length(body):
    for parser in (through_python, through_javascript):
        assert diagnose(None, f"{SECRET} ", headers(body=body), parser(body), NOW).mistakes == [
            "secret_spaces",
            "reserialized",
        ]


@pytest.mark.parametrize(
    ("body", "given", "length", "mistake", "clue"),
    [
        (BODY, through_python(BODY), False, "probably_reserialized", "spaces or line ends"),
        (LONG_AMOUNT, through_javascript(LONG_AMOUNT), False, "probably_reserialized", "rounded to a float"),
        (NESTED, through_javascript(NESTED, sort_keys=True), True, "probably_reserialized", "alphabetical"),
        (BODY, through_javascript(BODY), True, "other_length", f"but Content-Length is {len(BODY)}."),
    ],
)
def test_it_gives_its_clues_when_the_body_cannot_be_restored(body, given, length, mistake, clue):
    pasted = headers(body=body) + (f"\nContent-Length: {len(body)}" if length else "")

    [explanation] = explain(diagnose(None, SECRET, pasted, given, NOW))

    assert explanation.mistake == mistake
    assert clue in explanation.advice


def test_a_wrong_secret_is_not_blamed_on_a_parser():
    for name, body in (ishtaran_bodies() | {"spaced": PRETTY}).items():
        pasted = f"{headers(key='another', body=body)}\nContent-Length: {len(body)}"
        found = diagnose(None, SECRET, pasted, body + b"\n", NOW)
        assert (found.mistakes, found.clues) == (["unexplained"], ["same_length"]), name


def test_every_mistake_and_clue_has_words():
    explanations = explain(Diagnosis(PROVIDERS["ari"], list(Mistake), list(Clue)))

    assert len({each.title for each in explanations}) == len(Mistake)
    assert "check the secret first" in explanations[-1].advice


def test_it_says_what_is_missing_or_belongs_to_the_other_provider():
    assert diagnose(None, " ", "Host: a", BODY, NOW).mistakes == ["no_secret", "no_signature", "no_timestamp"]
    assert diagnose(None, SECRET, f"X-Webhook-Signature: {VECTOR}", BODY, NOW).mistakes == ["no_timestamp"]
    assert diagnose("ishtaran", SECRET, headers("ari"), BODY, NOW).mistakes == ["other_provider"]
    assert diagnose("ari", SECRET, headers(), BODY, NOW).mistakes == ["other_provider"]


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


def test_an_error_takes_the_verdicts_place_and_stores_nothing(viewer):
    typed = {"secret": SECRET, "headers": headers(), "body": BODY.decode(), "file": None}

    page = viewer.get("/doctor").press("Check the signature", at="yesterday", **typed)

    assert page.texts("#verdict") == ["Give the time of arrival with its zone, such as 2026-09-10T12:00:00Z."]
    assert page.soup.select_one("[name=headers]").text.removeprefix("\r\n") == headers()
    assert page.response.history == ()


def test_an_unknown_provider_is_refused_in_the_verdicts_place(mirror, viewer):
    page = viewer.post("/doctor", provider="nobody", secret=SECRET, headers=headers())

    assert page.texts("#verdict [role=alert]")[0].startswith("Provider")
    assert page.response.history == ()
    assert SECRET not in page.html
    assert mirror.all(Handover) == []


def test_the_command_exits_with_zero_only_for_a_valid_request():
    def run(body):
        arguments = ["doctor", "-H", headers("ari"), "--body", "-", "--at", NOW.isoformat()]
        return CliRunner().invoke(hookwatch, arguments, input=body, env={"WEBHOOK_SECRET": SECRET})

    good, bad = run(BODY), run(BODY + b"\n")

    assert (good.exit_code, good.output) == (0, "Valid. A receiver for ARi should accept this request.\n")
    assert bad.exit_code == 1
    assert bad.output.startswith("The body has a trailing newline")
