"""`pybabel extract` finds every marked string, and each is one that can be translated."""

import ast
import re
from pathlib import Path

import pytest
from babel.messages.frontend import CommandLineInterface
from babel.messages.jslexer import tokenize
from babel.messages.pofile import read_po
from jinja2 import Environment, nodes

ROOT = Path(__file__).parents[3]
TEXTS_TAKEN = {"_": 1, "gettext": 1, "lazy_gettext": 1, "ngettext": 2}
PASS_TEXTS_ON = {"dashboard/core/i18n.py", "dashboard/entrypoints/web/translation.py"}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    output = tmp_path_factory.mktemp("extracted") / "messages.pot"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        command = f"pybabel -q extract -F babel.cfg -k lazy_gettext -o {output} dashboard templates static/js"
        CommandLineInterface().run(command.split())
    with output.open("rb") as file:
        return [each for each in read_po(file) if each.id]


def built_in_python(source):
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
            if not all(isinstance(text, ast.Constant) for text in call.args[: TEXTS_TAKEN.get(name, 0)]):
                yield call.lineno


def built_in_template(source):
    for call in Environment(extensions=["jinja2.ext.i18n"]).parse(source).find_all(nodes.Call):
        texts = call.args[: TEXTS_TAKEN.get(getattr(call.node, "name", None), 0)]
        if not all(isinstance(text, nodes.Const) for text in texts):
            yield call.lineno


def built_in_script(source):
    tokens = list(tokenize(source))
    for at, token in enumerate(tokens):
        if token.type == "name" and token.value in TEXTS_TAKEN and tokens[at + 1].value == "(":
            arguments = tokens[at + 2 :][: 2 * TEXTS_TAKEN[token.value]]
            texts, separators = arguments[::2], arguments[1::2]
            if {each.type for each in texts} != {"string"} or {each.value for each in separators} - set(",)"):
                yield token.lineno


def values_named(text):
    return set(re.findall(r"%\((\w+)\)", text))


def test_python_templates_and_scripts_all_yield_messages(messages):
    assert {Path(path).suffix for each in messages for path, _ in each.locations} == {".py", ".html", ".js"}


@pytest.mark.parametrize(
    ("files", "find_built", "mistakes"),
    [
        ("dashboard/**/*.py", built_in_python, ['_(f"{a} b")', '_("a" + b)', 'ngettext("a", b, 2)']),
        ("templates/**/*.html", built_in_template, ['{{ _("a" ~ b) }}', '{{ ngettext("a", b, 2) }}']),
        ("static/js/*.js", built_in_script, ["_(`${a} b`)", '_("a" + b)', 'ngettext("a", b, 2)']),
    ],
    ids=["python", "templates", "scripts"],
)
def test_no_message_is_built_from_parts(files, find_built, mistakes):
    assert all(list(find_built(mistake)) for mistake in mistakes)
    sources = {path.relative_to(ROOT).as_posix(): path.read_text() for path in ROOT.glob(files)}

    built = [
        f"{name}:{line}" for name in sources.keys() - PASS_TEXTS_ON for line in find_built(sources[name])
    ]

    assert built == []


def test_singular_and_plural_name_the_same_values(messages):
    plurals = [each for each in messages if each.pluralizable]

    assert plurals
    assert [each.id for each in plurals if values_named(each.id[0]) != values_named(each.id[1])] == []
