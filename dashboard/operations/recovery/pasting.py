"""Sorts the words of a paste into ids, words that were meant as ids, and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dashboard.core.messages import Message
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import lookup
from dashboard.operations.recovery import messages
from dashboard.providers.pasted import id_formats

UNKNOWN = messages.unknown_id()
DAMAGED = messages.damaged_id()


@dataclass
class Paste:
    found: dict[str, list[lookup.Located]] = field(default_factory=dict)
    """What each word names. An event that was lost at several endpoints is a dead letter at each."""
    unusable: dict[str, Message] = field(default_factory=dict)
    """Each word that was meant as an id and names no one delivery, with the reason."""
    other_words: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        """How many words were meant as ids."""
        return len(self.found) + len(self.unusable)


def read(words: Sequence[str], connection: Connection | None) -> Paste:
    """Look each word up. With no connection named, archived ones are left out, as they are from lists."""
    within = [connection] if connection else connections.live()
    formats = {each.profile.ids for each in within} or set(id_formats())
    whole, short = lookup.by_whole_id(words, within), lookup.by_short_id(words, within)
    paste = Paste()
    for word in words:
        if word not in whole and len(short.get(word, [])) > 1:
            paste.unusable[word] = messages.ambiguous_id(len(short[word]))
        elif matches := whole.get(word) or short.get(word):
            paste.found[word] = matches
        elif any(ids.is_whole(word) or ids.is_short(word) for ids in formats):
            paste.unusable[word] = UNKNOWN
        elif any(ids.is_damaged(word) for ids in formats):
            paste.unusable[word] = DAMAGED
        else:
            paste.other_words.append(word)
    return paste
