"""The words for each action."""

import ast
import csv
import io
import re
from pathlib import Path

import dashboard
from dashboard.audit.actions import record
from dashboard.audit.labels import ACTIONS
from dashboard.ledger.models import Kind
from dashboard.maintenance import declarations

SOURCE = Path(dashboard.__file__).parent
NEVER_RECORD = ("audit", "core", "entrypoints", "providers", "simulator")
NOT_ACTIONS = r".*\.(id|db|key|lock|com|io|sh)"
"""Columns, files and hosts."""


def keys_in(path):
    """The strings with the shape of an action. An action often reaches `record` through a variable or a helper."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    message_codes = {call.args[0] for call in calls if ast.unparse(call.func) == "message"}
    strings = (node for node in nodes if isinstance(node, ast.Constant) and node not in message_codes)
    texts = {str(node.value) for node in strings}
    return {
        text
        for text in texts
        if re.fullmatch(r"[a-z_]+\.[a-z_]+", text) and not re.fullmatch(NOT_ACTIONS, text)
    }


def test_every_action_that_the_code_records_has_words():
    files = (path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] not in NEVER_RECORD)
    recorded = {key for path in files for key in keys_in(path)} - {
        *declarations.TABLES,
        *declarations.MESSAGES,
    }

    assert recorded > {*Kind, "job.start", "user.keep", "connection.reconnect"}
    assert recorded - set(ACTIONS) == set()


def test_no_two_actions_have_the_same_words():
    assert len(set(map(str, ACTIONS.values()))) == len(ACTIONS)


def test_the_page_shows_words_and_the_filter_and_the_export_keep_the_key(viewer):
    record("ana@example.com", "job.start", "job 1")
    label = str(ACTIONS["job.start"])

    page = viewer.get("/audit?action=JOB.start")

    assert label in page.texts("tbody td")
    assert label in page.texts(".picker summary")
    assert "job.start" not in page.text
    [ticked] = page.soup.select(".picker input[checked]")
    assert (ticked["name"], ticked["value"], ticked.parent.span.text) == ("action", "job.start", label)
    [row] = csv.DictReader(io.StringIO(page.follow("Export CSV").html.removeprefix("\ufeff")))
    assert row["action"] == "job.start"


def test_an_action_without_words_is_shown_as_its_key_and_never_as_markup(viewer):
    record("ana@example.com", "later.release")

    assert "later.release" in viewer.get("/audit").texts("tbody td")
    page = viewer.get("/audit?action=<b>nothing</b>")
    assert [each["value"] for each in page.soup.select(".picker input[checked]")] == ["<b>nothing</b>"]
    assert page.main.select("b") == []
