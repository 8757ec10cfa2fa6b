"""Reads filter parameters. What cannot be read is refused: a filter never widens to "all"."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from enum import StrEnum
from typing import TypeVar

from dashboard.core.errors import BadInput
from dashboard.core.i18n import _, number
from dashboard.core.text import clip, one_line

E = TypeVar("E", bound=StrEnum)

MAX_VALUES = 100
MAX_LENGTH = 500


class Parameters:
    """Name and value pairs from a URL, a JSON body or a command line."""

    def __init__(
        self, pairs: Iterable[tuple[str, str]], known: Collection[str], *, in_form: bool = False
    ) -> None:
        """`in_form` is for a page that can show a `mistake` beside its filters, with no rows."""
        self.pairs: list[tuple[str, str]] = []
        self.in_form = in_form
        self.mistake: str | None = None
        self._sizes: Counter[str] = Counter()
        for name, value in pairs:
            if name not in known:
                raise BadInput(
                    _(
                        "There is no filter “%(name)s”. The filters are %(known)s.",
                        name=clip(name, 40),
                        known=", ".join(known),
                    )
                )
            if len(value) > MAX_LENGTH:
                raise BadInput(
                    _(
                        "The filter “%(name)s” is longer than %(limit)s characters.",
                        name=name,
                        limit=number(MAX_LENGTH),
                    )
                )
            if text := one_line(value):
                self.pairs.append((name, text))
                self._count(name, self._sizes[name] + 1)

    @property
    def narrowed(self) -> bool:
        """They ask for less than everything in a connection."""
        return any(name != "connection" for name, _value in self.pairs)

    def all(self, name: str) -> list[str]:
        return list(dict.fromkeys(value for key, value in self.pairs if key == name))

    def one(self, name: str) -> str | None:
        values = self.all(name)
        if len(values) > 1:
            raise BadInput(
                _(
                    "The filter “%(name)s” takes one value, and has %(count)s.",
                    name=name,
                    count=number(len(values)),
                )
            )
        return values[0] if values else None

    def words(self, name: str, *, keep_case: bool = False) -> list[str]:
        """The values, whether they were repeated or joined by commas, in lower case unless they are ids."""
        values = (value if keep_case else value.lower() for value in self.all(name))
        words = [word.strip() for value in values for word in re.split("[,;]", value)]
        if words and not any(words):
            raise BadInput(_("The filter “%(name)s” holds only separators.", name=name))
        words = list(dict.fromkeys(filter(None, words)))
        self._count(name, len(words))
        return words

    def choices(self, name: str, kind: type[E]) -> list[E]:
        by_letters = {_letters(member): member for member in kind}
        for word in self.words(name):
            if _letters(word) not in by_letters:
                raise BadInput(
                    _(
                        "“%(value)s” is not a known %(name)s. Choose from %(choices)s.",
                        value=word,
                        name=name,
                        choices=", ".join(kind),
                    )
                )
        return list(dict.fromkeys(by_letters[_letters(word)] for word in self.words(name)))

    def key(self, name: str) -> int | None:
        """The number of a job, an incident or the like."""
        text = self.one(name)
        if text is not None and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
            raise BadInput(
                _("The filter “%(name)s” takes a number, and not “%(text)s”.", name=name, text=clip(text, 40))
            )
        return int(text) if text else None

    def period(self) -> tuple[datetime | None, datetime | None]:
        """`from`, inclusive, and `to`, exclusive."""
        start, end = self.moment("from"), self.moment("to")
        if start and end and start >= end:
            self.reject(_("“From” must be earlier than “To”."))
        return start, end

    def moment(self, name: str) -> datetime | None:
        text = self.one(name)
        if text is None:
            return None
        # A "+" typed into a URL arrives as a space.
        spelled = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text.upper())
        try:
            moment = datetime.fromisoformat(spelled)
        except ValueError:
            moment = None
        if moment is None or moment.tzinfo is None or not 1970 < moment.year < 3000:
            raise BadInput(
                _(
                    "The filter “%(name)s” needs a time with its zone, such as 2026-09-10T12:00:00Z, not “%(text)s”.",
                    name=name,
                    text=text,
                )
            )
        return moment.astimezone(UTC)

    def reject(self, message: str) -> None:
        """Refuse a value that the form can still show as it was typed."""
        if not self.in_form:
            raise BadInput(message)
        self.mistake = message

    def _count(self, name: str, size: int) -> None:
        self._sizes[name] = size
        if self._sizes.total() > MAX_VALUES:
            raise BadInput(_("A filter takes at most %(limit)s values.", limit=number(MAX_VALUES)))


def _letters(word: str) -> str:
    return re.sub(r"[\s._-]", "", word)
