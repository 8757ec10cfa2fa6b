"""Every marked string is written out whole, so that `make messages` finds it."""

import ast
from pathlib import Path

import pytest
from babel.messages.jslexer import tokenize
from jinja2 import Environment, nodes

ROOT = Path(__file__).parents[3]
TEXTS_TAKEN = {"_": 1, "gettext": 1, "lazy_gettext": 1, "ngettext": 2, "pgettext": 2, "lazy_pgettext": 2}
PASS_TEXTS_ON = {"dashboard/core/i18n.py", "dashboard/entrypoints/web/translation.py"}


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
