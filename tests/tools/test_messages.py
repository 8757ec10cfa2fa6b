"""The translations are complete and well formed, and each check of that can fail."""

from collections import defaultdict
from io import StringIO
from pathlib import Path

import pytest
from babel.messages import Catalog
from babel.messages.pofile import read_po

from dashboard.core import catalogs
from tools import messages
from tools.translation_checks import PLACEHOLDER, PLURAL_FORMS, problems

pytestmark = pytest.mark.xdist_group("messages")

LINK = '<a href="%(url)s">%(share)s%% failed</a>'
GOOD = (
    messages.HEADER.format(code="es", plural_forms=PLURAL_FORMS)
    + r"""#, python-format
msgid "%(num)s event"
msgid_plural "%(num)s events"
msgstr[0] "%(num)s evento"
msgstr[1] "%(num)s eventos"

#, python-format
msgid "<a href=\"%(url)s\">%(share)s%% failed</a>"
msgstr "<a href=\"%(url)s\">Falló el %(share)s%%</a>"

# A button.
msgctxt "action"
msgid "Open"
msgstr "Abrir"
"""
)
MISTAKES = [
    ('"Abrir"', '""', "not translated"),
    ('msgctxt "action"', 'msgctxt "state"', "not translated"),
    ('msgctxt "action"', 'msgctxt "state"', "no longer used"),
    ("# A button.", 'msgid "Shut"\nmsgstr "Cerrar"\n', "no longer used"),
    ("# A button.", '#~ msgid "Shut"\n#~ msgstr "Cerrar"\n', "no longer used"),
    ("# A button.", "#, fuzzy", "marked fuzzy"),
    ('"%(num)s events"', '"%(num)s old events"', "the English has changed"),
    ('msgstr[1] "%(num)s eventos"', "", "a form is missing"),
    ("(n != 1)", "(n > 1)", "Plural-Forms"),
    ('"%(num)s eventos"', '"%(número)s eventos"', "the placeholders differ"),
    ('"%(num)s evento"', '"Un evento"', "the placeholders differ"),
    ('"%(num)s eventos"', '"%(num)d eventos"', "the placeholders differ"),
    ("el %(share)s%%", "el %(share)s %", "a percent sign"),
    ('%%</a>"\n\n#', '%%"\n\n#', "the markup differs"),
    (
        r"<a href=\"%(url)s\">Falló el %(share)s%%</a>",
        r"</a>%(share)s%%<a href=\"%(url)s\">",
        "the markup differs",
    ),
    ('"Abrir"', '"<b>Abrir</b>"', "the markup differs"),
    ('"Abrir"', r'"\"Abrir\""', "the English has no '\"'"),
    ('"Abrir"', '"Abrir "', "the spaces at its ends differ"),
]


@pytest.fixture(scope="module")
def english():
    return messages.extract()


def sample(plural="%(num)s events", button="Open", line=1):
    catalog = Catalog()
    for text, context in [(button, "action"), (LINK, None), (("%(num)s event", plural), None)]:
        catalog.add(text, context=context, locations=[("page.html", line)])
    return catalog


def parsed(text):
    return read_po(StringIO(text))


@pytest.mark.parametrize("code", catalogs.TRANSLATED)
def test_every_string_has_a_sound_translation(english, code):
    if found := list(problems(messages.read(code), english)):
        pytest.fail("\n".join([f"Run `make messages`, and fix these {len(found)}:", *found[:40]]))


def test_a_sound_translation_passes():
    assert list(problems(parsed(GOOD), sample())) == []


@pytest.mark.parametrize(("right", "wrong", "problem"), MISTAKES)
def test_a_mistake_is_found(right, wrong, problem):
    assert problem in "\n".join(problems(parsed(GOOD.replace(right, wrong)), sample()))


def test_an_update_changes_nothing_when_strings_only_move():
    assert messages.updated("es", parsed(GOOD), sample(line=70)) == GOOD


def test_an_update_empties_what_was_reworded_and_keeps_the_rest():
    text = messages.updated("es", parsed(GOOD), sample(plural="%(num)s more events", button="Open it"))

    assert [each.string for each in parsed(text) if each.id] == [("", ""), parsed(GOOD)[LINK].string, ""]
    assert "Abrir" not in text


def test_python_templates_and_scripts_all_yield_messages(english):
    assert {Path(path).suffix for each in english for path, _ in each.locations} == {".py", ".html", ".js"}


def test_singular_and_plural_name_the_same_values(english):
    plurals = {
        each.id: [set(PLACEHOLDER.findall(text)) for text in each.id] for each in english if each.pluralizable
    }

    assert plurals
    assert [texts for texts, (one, many) in plurals.items() if one != many] == []


def test_no_singular_has_two_plurals():
    """A catalog has one entry for each singular."""
    plurals = defaultdict(set)
    for each in messages.marked():
        if each.pluralizable:
            plurals[each.id[0]].add(each.id[1])

    assert {one: many for one, many in plurals.items() if len(many) > 1} == {}
