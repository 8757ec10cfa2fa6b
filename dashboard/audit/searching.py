"""Searches the audit log for the words that its page shows.

A detail is stored as a code and its parameters, so the database cannot match its words. The entries are read newest
first, put into words, and matched here until a page is full.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

import sqlalchemy as sa

from dashboard.audit.labels import action_label, actor_label
from dashboard.audit.models import Entry
from dashboard.core import i18n
from dashboard.core.database import BATCH, db
from dashboard.core.paging import Conditions
from dashboard.providers.pasted import ids_within

ACCENTS = "[\u0300-\u036f]*+"
HEXADECIMAL = re.compile("[0-9a-fA-F]+")
STORED_DETAIL = sa.type_coerce(Entry.detail, sa.Text)
MAY_HAVE_A_NAME = ~Entry.folded & Entry.connection_id.is_not(None)

Namer = Callable[[Sequence[Entry]], list[str]]
"""Gives the names that a page shows for each entry, which the log itself does not hold."""


def no_names(entries: Sequence[Entry]) -> list[str]:
    return [""] * len(entries)


def may_hold_id(text: str) -> bool:
    return bool(_ids_in(text))


def matching_keys(text: str, conditions: Conditions, limit: int, namer: Namer) -> list[int]:
    """The keys of the newest entries that meet the conditions, and show the text or an id that is in it."""
    phrases = dict.fromkeys([text, *ids_within(text)])
    pattern = re.compile("|".join(map(_pattern, phrases)))
    word_actor, word_action = cache(actor_label), cache(action_label)

    def shows_it(entry: Entry, names: str) -> bool:
        who_and_what = f"{word_actor(entry.actor)} {word_action(entry.action)} {names} {entry.public_target}"
        return bool(pattern.search(_fold(f"{who_and_what} {entry.detail} {entry.action}")))

    query = (
        sa.select(Entry)
        .where(*conditions, sa.or_(MAY_HAVE_A_NAME, *map(_may_show, phrases)))
        .order_by(Entry.at.desc(), Entry.id.desc())
    )
    found: list[int] = []
    with (
        i18n.speaking(i18n.search_language.get()),
        db.session.execute(query, execution_options={"yield_per": BATCH}) as rows,
    ):
        for entries in rows.scalars().partitions():
            named = zip(entries, namer(entries), strict=True)
            found += [entry.id for entry, names in named if shows_it(entry, names)]
            if len(found) >= limit:
                break
    return found[:limit]


def _fold(text: str) -> str:
    """In lower case, and with each accent as a character of its own."""
    return unicodedata.normalize("NFD", text.casefold())


def _pattern(phrase: str) -> str:
    """A plain letter matches itself with any accent, and a space matches any spaces or line ends."""
    letters = re.findall(rf"\s+|.{ACCENTS}", _fold(phrase))
    return "".join(r"\s++" if letter.isspace() else re.escape(letter) + ACCENTS for letter in letters)


def _may_show(phrase: str) -> sa.ColumnElement[bool]:
    """Lets the database pass over most entries when the phrase holds an id, which is stored as it is shown."""
    return sa.and_(sa.true(), *map(_may_hold, _ids_in(phrase)))


def _may_hold(word: str) -> sa.ColumnElement[bool]:
    """LIKE cannot ignore accents, so unless the word is hexadecimal, only its digits are compared."""
    pattern = f"%{word if HEXADECIMAL.fullmatch(word) else re.sub('[A-Za-z]', '_', word)}%"
    ignores_case = db.engine.dialect.name == "sqlite"  # There, ILIKE would first lower every row.
    stored = (Entry.actor, Entry.target, STORED_DETAIL)
    return sa.or_(*(each.like(pattern) if ignores_case else each.ilike(pattern) for each in stored))


def _ids_in(phrase: str) -> list[str]:
    words = re.findall("[A-Za-z0-9]{8,}", phrase)
    return [word for word in words if not word.isalpha() or HEXADECIMAL.fullmatch(word)]
