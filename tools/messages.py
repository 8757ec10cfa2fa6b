"""Brings each .po file into step with the marked strings, and says what is left to do. `make messages` runs it."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

from dashboard.core import catalogs
from tools.translation_checks import PLURAL_FORMS, as_forms, problems

ROOT = Path(__file__).parents[1]
SOURCES = {
    "dashboard": ("**.py", "python"),
    "templates": ("**.html", "jinja2"),
    "static/js": ("**.js", "javascript"),
}
JINJA_OPTIONS = {"**.html": {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}}
KEYWORDS = DEFAULT_KEYWORDS | {"lazy_gettext": None, "lazy_pgettext": DEFAULT_KEYWORDS["pgettext"]}
HEADER = r"""# Written by a language model, with no review by a native speaker. See docs/languages.md.
msgid ""
msgstr ""
"Language: {code}\n"
"Plural-Forms: {plural_forms}\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=utf-8\n"
"Content-Transfer-Encoding: 8bit\n"

"""


def marked() -> Iterator[Message]:
    """One for each place where a string is marked."""
    for folder, method in SOURCES.items():
        for path, line, text, _comments, context in extract_from_dir(
            ROOT / folder, [method], JINJA_OPTIONS, KEYWORDS
        ):
            english = text if isinstance(text, str) else tuple(text[:2])
            yield Message(english, locations=[(f"{folder}/{path}", line)], context=context)


def extract() -> Catalog:
    english = Catalog()
    for message in marked():
        english[message.id] = message
    return english


def read(code: str) -> Catalog:
    with catalogs.path_of(code).open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated(code: str, translations: Catalog, english: Catalog) -> str:
    """The text of the .po file. It has no dates or locations, so it changes only when its words do.

    A string whose English has changed is left empty, since a near match may mean the opposite.
    """
    kept = Catalog()
    for message in filter(lambda each: each.id, english):
        old = translations.get(message.id, message.context)
        if old is None or old.fuzzy or as_forms(old.id) != as_forms(message.id):
            old = Message(message.id)
        kept.add(message.id, old.string, user_comments=old.user_comments, context=message.context)
    entries = BytesIO()
    write_po(entries, kept, width=0, omit_header=True, sort_output=True)
    return HEADER.format(code=code, plural_forms=PLURAL_FORMS) + entries.getvalue().decode().rstrip() + "\n"


def main() -> None:
    english = extract()
    for code in catalogs.TRANSLATED:
        path = catalogs.path_of(code)
        path.touch()
        path.write_text(updated(code, read(code), english), encoding="utf-8")
        left = list(problems(read(code), english))
        print(*left, f"{path.relative_to(ROOT)}: {len(left)} left to do", sep="\n")


if __name__ == "__main__":
    main()
