"""The shape of a provider's ids, which says how to read one that a person typed or pasted."""

import re
from uuid import UUID

_NOTHING = r"(?!)"
_LABEL = r"(?i:\bid|delivery[ _-]?(?:id)?|deliveries|letter)\W{1,4}"


class IdFormat:
    """Ids of no known shape, which count only as the provider spells them. A subclass says more."""

    whole = _NOTHING
    """The pattern of a delivery's id, in the provider's spelling."""
    start = _NOTHING
    """The pattern of as much of an id as is worth searching for."""
    short_length = 8
    """How many characters stand for an id in a title. They must match `start`."""

    def spell(self, word: str) -> str:
        """A typed id, or its start, as the provider would write it."""
        return word

    def matches(self, word: str, provider_id: str) -> bool:
        """Whether a typed word names this id."""
        return self.spell(word) == provider_id

    def shorten(self, provider_id: str) -> str:
        return provider_id[: self.short_length]

    def is_whole(self, word: str) -> bool:
        return bool(re.fullmatch(self.whole, self.spell(word)))

    def is_start(self, word: str) -> bool:
        """Whether a search should look for the ids that start with this word."""
        return self.is_whole(word) or bool(re.fullmatch(self.start, self.spell(word)))

    def is_short(self, word: str) -> bool:
        """Whether an action may complete this word. One that is nearly whole has lost something, so it may not."""
        return self.is_start(word) and len(word) <= self.short_length

    def is_damaged(self, word: str) -> bool:
        """Whether a word that is neither whole nor short was still meant as an id."""
        return self.is_start(word[: self.short_length])

    def find_in(self, text: str) -> list[str]:
        """The ids in a URL or a line of a log. The start of an id counts only after a label such as "id"."""
        words = [word for word in re.findall(r"[\w-]+", text) if self.is_whole(word)]
        return [self.spell(word) for word in [*words, *self._labelled_starts(text)]]

    def _labelled_starts(self, text: str) -> list[str]:
        return [word for word in re.findall(rf"{_LABEL}(?=([\w-]+))", text) if self.is_start(word)]


class Uuids(IdFormat):
    """UUIDs in lower case. A person may type one in any case, with or without its dashes."""

    whole = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    start = r"[0-9a-f]{8}[0-9a-f-]*"
    _in_text = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?![0-9a-f])")

    def spell(self, word: str) -> str:
        return re.sub(r"^([0-9a-f]{8})(\w{4})(\w{4})(\w{4})(\w{12})$", r"\1-\2-\3-\4-\5", word.lower())

    def is_short(self, word: str) -> bool:
        return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{1,4}){0,3}", word.lower()))

    def is_damaged(self, word: str) -> bool:
        """A piece of an id, or a whole one with a few slips. A date, an amount or an English word is neither."""
        body = word.lower().replace("-", "")
        slips = len(re.sub("[0-9a-f]", "", body))
        if len(body) >= 24:
            return slips <= 3
        return len(body) >= 7 and not slips and not body.isdigit() and not body.isalpha()

    def find_in(self, text: str) -> list[str]:
        """A UUID is found even where it is joined to another word."""
        text = text.lower()
        whole = [str(UUID(each)) for each in self._in_text.findall(text)]
        return [*whole, *(each for each in self._labelled_starts(text) if not self._in_text.match(each))]
