"""Finds the translations that are missing, stale or malformed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from babel.messages import Catalog, Message

PLURAL_FORMS = "nplurals=2; plural=(n != 1);"
"""Zero is plural in Portuguese too: "0 entregas"."""
PLACEHOLDER = re.compile(r"%\(\w+\)s")
TAG = re.compile(r"<(/?)(\w+)[^<>]*>")
SIGNS = '<>&"`|\n'
"""They mean something in HTML or Markdown, where a translation goes unescaped."""


def problems(translations: Catalog, english: Catalog) -> Iterator[str]:
    if translations.plural_forms != PLURAL_FORMS:
        yield f"Plural-Forms must be {PLURAL_FORMS}"
    for message in [*translations, *translations.obsolete.values()]:
        if message.id and english.get(message.id, message.context) is None:
            yield f"no longer used: {message.id!r}"
    for message in english:
        if message.id and (problem := problem_with(translations.get(message.id, message.context), message)):
            path, line = message.locations[0]
            yield f"{path}:{line}: {problem}: {message.id!r}"


def problem_with(translation: Message | None, english: Message) -> str | None:
    if translation is None or not any(as_forms(translation.string)):
        return "not translated"
    if translation.fuzzy:
        return "marked fuzzy"
    if as_forms(translation.id) != as_forms(english.id):
        return "the English has changed"
    sources, texts = as_forms(english.id), as_forms(translation.string)
    if len(texts) != len(sources) or not all(text.strip() for text in texts):
        return "a form is missing"
    return next(filter(None, map(_malformed, texts, sources)), None)


def as_forms(text: str | Sequence[str] | None) -> tuple[str, ...]:
    """A text by itself, or its singular and plural."""
    return (text,) if isinstance(text, str) else tuple(text or ())


def _malformed(text: str, source: str) -> str | None:
    if set(PLACEHOLDER.findall(text)) != set(PLACEHOLDER.findall(source)):
        return "the placeholders differ"
    if "%" in re.sub(rf"%%|{PLACEHOLDER.pattern}", "", text):
        return "a percent sign must be written %%"
    if _tags(text) != _tags(source) or not _is_nested(text):
        return "the markup differs"
    if added := _signs(text) - _signs(source):
        return f"the English has no {min(added)!r}"
    if _margins(text) != _margins(source):
        return "the spaces at its ends differ"
    return None


def _tags(text: str) -> Counter[str]:
    return Counter(tag[0] for tag in TAG.finditer(text))


def _is_nested(text: str) -> bool:
    opened: list[str] = []
    for closes, name in TAG.findall(text):
        if not closes:
            opened.append(name)
        elif not opened or opened.pop() != name:
            return False
    return True


def _signs(text: str) -> set[str]:
    return set(TAG.sub("", text)) & set(SIGNS)


def _margins(text: str) -> tuple[bool, bool]:
    return text[0].isspace(), text[-1].isspace()
