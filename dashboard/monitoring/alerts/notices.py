"""The text of a notice, in which nothing from outside can act as markup or a mention."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from dashboard.core.text import one_line
from dashboard.monitoring.alerts.channel_models import Tone

_URL = re.compile(r"\b[a-z][a-z0-9+.-]*://(\S*?)(?=[.,:;)]*(?:\s|$))", re.IGNORECASE)
_QUERY = re.compile(r"\?[^\s=]+=\S*")
_LOOKALIKES = str.maketrans("<>[]`|\\&*~@", "‹›()'¦/+∗∼＠")  # noqa: RUF001
_LOOSE_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_ROOM = re.compile(r"#(?=\w)")


@dataclass(frozen=True)
class NoticeText:
    """A notice in words, as it is sent."""

    tone: Tone
    title: str
    body: str


def without_secrets(text: str) -> str:
    """One line, whose URLs have lost their credentials and queries."""
    return _QUERY.sub("", _URL.sub(_bare_address, one_line(text)))


def inert(text: str) -> str:
    """Replaces the characters that any service obeys, since escaping differs from one to the next."""
    return _ROOM.sub("# ", _LOOSE_UNDERSCORE.sub("-", without_secrets(text).translate(_LOOKALIKES)))


def moment(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def _bare_address(url: re.Match[str]) -> str:
    """One that was cut short may end in the middle of its password."""
    return "…" if "…" in url[1] else re.split("[?#]", url[1].rpartition("@")[2])[0]
