"""Made-up translations, which show what is marked whatever the real catalogs hold."""

import re
from gettext import NullTranslations
from string import ascii_letters

from babel import Locale

from dashboard.core import catalogs, languages
from dashboard.core.i18n import Language

CYRILLIC = {ord(letter): 0x410 + index for index, letter in enumerate(ascii_letters)}
LONGER = str.maketrans({"a": "áa", "e": "ée", "i": "íi", "o": "óo", "u": "úu"})
"""It adds about a third, which is more than Spanish does."""
NOT_WORDS = re.compile(r"(%\(\w+\)\w|<[^>]*>|&\w+;)")


class PseudoTranslations(NullTranslations):
    def __init__(self, letters=CYRILLIC):
        super().__init__()
        self.letters = letters

    def gettext(self, message):
        parts = NOT_WORDS.split(message)
        return "".join(
            part if index % 2 else part.translate(self.letters) for index, part in enumerate(parts)
        )

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)

    def pgettext(self, context, message):
        return self.gettext(message)


def is_translated(text):
    return bool(re.search("[\u0410-\u044f]", text))


def translate(monkeypatch, tag="ru", letters=CYRILLIC):
    """Gives every reader one made-up language. Babel words durations by itself, so its tag must be real.

    Call it once the scene is set, so that a sentence which was stored shows up in English.
    """
    language = Language(tag, Locale(tag), PseudoTranslations(letters))
    monkeypatch.setattr(languages, "load", lambda _tag: language)


def replace_catalogs(monkeypatch):
    """Spanish and Portuguese keep their formats, and get Cyrillic words."""
    catalog, real = PseudoTranslations(), catalogs.load
    monkeypatch.setattr(catalogs, "load", lambda code: real(code) if code == catalogs.SOURCE else catalog)
    monkeypatch.setattr(languages, "load", languages.load.__wrapped__)
