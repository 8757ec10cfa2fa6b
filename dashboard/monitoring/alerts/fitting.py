"""Cuts a notice to a service's limits. Its text goes first, and its links last."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from dashboard.monitoring.alerts.notices import NoticeText

TITLE_MARKUP = 16
"""Room for what Apprise puts around a title that it moves into the body."""


@dataclass(frozen=True)
class TextLimits:
    """The most that a service takes. In bytes, since some services count those."""

    title: int
    """0 where the service has no title, and shows it as the body's first line."""
    body: int
    shared: bool = False
    """The title counts towards the body's limit."""
    escape: Callable[[str], str] = str

    def size(self, text: str) -> int:
        return len(self.escape(text).encode())


def fit(notice: NoticeText, limits: TextLimits) -> NoticeText:
    text, links = _split(notice.body)
    title, room = notice.title, limits.body
    if limits.title and len(title.encode()) > limits.title:
        title, text = _cut(title, limits.title, lambda part: len(part.encode())), f"{title}\n{text}"
    title_counts = limits.shared or not limits.title
    if title_counts:
        room -= TITLE_MARKUP
    taken = limits.size(title) if title_counts else 0
    if taken + limits.size("\n".join(links)) > room:
        links = [link.rpartition(" ")[2] for link in links[-1:]]
    ending = "".join(f"\n{link}" for link in links)
    if limits.size(ending) > room:
        ending = ""
    room -= limits.size(ending)
    if taken > room:
        title = _cut(title, room, limits.size)
    return NoticeText(notice.tone, title, (_cut(text, room - taken, limits.size) + ending).strip() or "…")


def only_links(body: str) -> str:
    """The body without its text, for a service that has refused the whole."""
    return "\n".join(_split(body)[1])


def _split(body: str) -> tuple[str, list[str]]:
    """Only our own links keep their scheme: `notices.inert` takes it from every other address."""
    lines = body.splitlines()
    return "\n".join(line for line in lines if "://" not in line), [line for line in lines if "://" in line]


def _cut(text: str, room: int, size: Callable[[str], int]) -> str:
    if size(text) <= room:
        return text
    kept = bisect_right(range(len(text)), room, key=lambda length: size(f"{text[:length]}…")) - 1
    return f"{text[:kept]}…" if kept > 0 else ""
