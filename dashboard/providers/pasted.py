"""Reads the ids in a paste or a search, before it is known which provider they belong to."""

import re
from urllib.parse import unquote

from dashboard.providers.ids import IdFormat
from dashboard.providers.registry import PROVIDERS


def id_formats() -> list[IdFormat]:
    return [provider.profile.ids for provider in PROVIDERS.values()]


def pasted_ids(text: str) -> list[str]:
    """The words of a paste, whatever separates them, each once. An id gets its provider's spelling."""
    words = (word.strip("-") for word in re.findall(r"[\w-]+", text))
    formats = id_formats()
    return list(dict.fromkeys(_respelled(word, formats) for word in words if word))


def ids_within(text: str) -> list[str]:
    """The ids of any provider in a URL or a line of a log."""
    text = unquote(text)
    return list(dict.fromkeys(found for ids in id_formats() for found in ids.find_in(text)))


def spellings(word: str) -> set[str]:
    """The word as each provider would write it. Check a row that is found with its own provider's `matches`."""
    return {ids.spell(word) for ids in id_formats()}


def _respelled(word: str, formats: list[IdFormat]) -> str:
    """A word that two providers would spell differently stays as it was typed."""
    spelled = {ids.spell(word) for ids in formats if ids.is_start(word)}
    return spelled.pop() if len(spelled) == 1 else word
