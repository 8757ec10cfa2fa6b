"""Searches the audit log for the words that its page shows.

A detail is stored as a code and its parameters, so the database cannot match its words. The entries are read newest
first, put into words, and matched here until a page is full.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice

import sqlalchemy as sa

from dashboard.audit.labels import action_label, actor_label
from dashboard.audit.models import Entry
from dashboard.core import messages
from dashboard.core.database import BATCH, db
from dashboard.providers.pasted import ids_within

ACCENTS = "[\u0300-\u036f]*+"
STORED_DETAIL = sa.type_coerce(Entry.detail, sa.Text)


def matching_keys(text: str, conditions: Sequence[sa.ColumnElement[bool]], limit: int) -> list[int]:
    """The keys of the newest entries that meet the conditions, and show the text or an id that is in it."""
    phrases = [text, *ids_within(text)]
    pattern = re.compile("|".join(map(_pattern, phrases)))
    word_actor, word_action = cache(actor_label), cache(action_label)
    word_detail = lru_cache(BATCH)(lambda stored: str(messages.decode(stored)))
    query = (
        sa.select(Entry.id, Entry.actor, Entry.action, Entry.target, STORED_DETAIL)
        .where(*conditions, sa.or_(*map(_may_show, phrases)))
        .order_by(Entry.at.desc(), Entry.id.desc())
    )
    with db.session.execute(query, execution_options={"yield_per": BATCH}) as rows:
        found = (
            key
            for key, actor, action, target, detail in rows
            if pattern.search(
                _fold(f"{word_actor(actor)} {word_action(action)} {target} {word_detail(detail)} {action}")
            )
        )
        return list(islice(found, limit))


def _fold(text: str) -> str:
    """In lower case, and with each accent as a character of its own."""
    return unicodedata.normalize("NFD", text.casefold())


def _pattern(phrase: str) -> str:
    """A plain letter matches itself with any accent, and a space matches any spaces or line ends."""
    letters = re.findall(rf"\s+|.{ACCENTS}", _fold(phrase))
    return "".join(r"\s++" if letter.isspace() else re.escape(letter) + ACCENTS for letter in letters)


def _may_show(phrase: str) -> sa.ColumnElement[bool]:
    """Lets the database pass over most entries when the phrase holds an id, which is stored as it is shown.

    Only the id's digits are compared, since LIKE cannot ignore accents.
    """
    ids = [word for word in re.findall("[A-Za-z0-9]{8,}", phrase) if not word.isalpha()]
    stored = Entry.actor + " " + Entry.target + " " + STORED_DETAIL
    return sa.and_(sa.true(), *(stored.like(f"%{re.sub('[A-Za-z]', '_', each)}%") for each in ids))
