"""Finds the delivery ids in a receiver's log, whatever its format, and tells them from its other ids."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dashboard.core.text import clip
from dashboard.providers.ids import IdFormat

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_WORD = re.compile(r"[\w-]+")
_LABEL = re.compile(r"(?i)(?:^| |(?<=webhook))delivery ?(?:id)?$")
_LABELLED_VALUE = re.compile(
    r"""(?i)webhook[_-]delivery[_-]id\\?["']?\s?(?::|=>?)\s?\[?\\?["']?(\w[\w-]*+)(?![=:])"""
)
_NO_VALUE = frozenset({"none", "null", "nil", "undefined", "redacted", "filtered"})
_DAY = re.compile(r"(?<![\w-])20\d\d-[01]\d-[0-3]\d")


@dataclass(frozen=True, slots=True)
class Mention:
    """An id in a line of the log."""

    id: str
    line: int
    day: str | None
    """The line's date, if it has one in the form 2026-09-10."""
    position: tuple[int, str]
    """How many ids come before it in its line, and the words just before it."""
    labelled: bool
    """The log itself calls it a delivery's id, or has it alone on a line."""


def find_mentions(log: str, ids: IdFormat) -> list[Mention]:
    lines = enumerate(_COLOURS.sub("", log).splitlines(), start=1)
    return [mention for number, line in lines for mention in _in_line(line, number, ids)]


def delivery_mentions(mentions: list[Mention], issued: Collection[str]) -> list[Mention]:
    """Those that are labelled, and those that stand where other lines have a real delivery's id."""
    positions = {each.position for each in mentions if each.id in issued}
    return [each for each in mentions if each.labelled or each.position in positions]


def _in_line(line: str, number: int, ids: IdFormat) -> Iterator[Mention]:
    day = dated[0] if (dated := _DAY.search(line)) else None
    found = [
        word for word in _WORD.finditer(line) if len(word[0]) > ids.short_length and ids.is_whole(word[0])
    ]
    start = 0
    for earlier, word in enumerate(found):
        before = " ".join(re.findall(r"[^\W\d_]{2,}", line[start : word.start()])[-2:]).lower()
        labelled = bool(_LABEL.search(before)) or line.strip("\"', \t") == word[0]
        yield Mention(ids.spell(word[0]), number, day, (earlier, before), labelled)
        start = word.end()
    for value in _LABELLED_VALUE.findall(line):  # A forger need not keep to the provider's format.
        if not ids.is_start(value) and value.lower() not in _NO_VALUE:
            yield Mention(clip(value, 80), number, day, (-1, ""), labelled=True)
