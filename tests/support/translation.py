"""A made-up translation, which swaps each Latin letter for a Cyrillic one."""

import re
from gettext import NullTranslations
from string import ascii_letters

import flask_babel

LANGUAGE = "ru"
"""Babel words durations and lists by itself, so the language must be real."""
CYRILLIC = {ord(letter): 0x410 + index for index, letter in enumerate(ascii_letters)}
NOT_WORDS = re.compile(r"(%\(\w+\)\w|<[^>]*>|&\w+;)")


class PseudoTranslations(NullTranslations):
    def gettext(self, message):
        parts = NOT_WORDS.split(message)
        return "".join(part if index % 2 else part.translate(CYRILLIC) for index, part in enumerate(parts))

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)

    def pgettext(self, context, message):
        return self.gettext(message)

    ugettext, ungettext = gettext, ngettext


def translate(app, monkeypatch):
    """Call it once the scene is set, so that a sentence which was stored shows up in English."""
    catalog = PseudoTranslations()
    monkeypatch.setattr(flask_babel.Domain, "get_translations", lambda _domain: catalog)
    monkeypatch.setattr(app.extensions["babel"], "locale_selector", lambda: LANGUAGE)
