"""A message is a code and its parameters. It is stored like that, and put into words when someone reads it.

Each feature declares its own in a `messages.py`:

    @message("job.paused_by")
    def paused_by(actor: str) -> str:
        return _("Paused by %(actor)s.", actor=actor)

`paused_by("ops@example.com")` is then a `Message`, and `str()` words it in the reader's language. A code and the
names of its parameters are a stored format: reword freely, but never remove or rename one that was released.
"""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any, ParamSpec

from pydantic import validate_call
from pydantic_core import to_jsonable_python

P = ParamSpec("P")

VERBATIM = "verbatim"
_STORED_START = '{"code":'
_wordings: dict[str, Callable[..., str]] = {}


@dataclass(frozen=True)
class Message:
    code: str
    params: dict[str, Any] = field(default_factory=dict, hash=False)
    """As JSON holds them. The wording gets them back with the types that it declares."""

    def __str__(self) -> str:
        return _checked_wording(self.code)(**self.params)


def message(code: str) -> Callable[[Callable[P, str]], Callable[P, Message]]:
    """Register a function as the wording of a code. Calling it then makes a `Message`."""

    def register(wording: Callable[P, str]) -> Callable[P, Message]:
        if _wordings.setdefault(code, wording) is not wording:
            raise RuntimeError(f"The message code {code} is declared twice.")
        names = list(inspect.signature(wording).parameters)

        @wraps(wording)
        def make(*args: P.args, **kwargs: P.kwargs) -> Message:
            return Message(
                code, to_jsonable_python(dict(zip(names[: len(args)], args, strict=True), **kwargs))
            )

        return make

    return register


@message(VERBATIM)
def verbatim(text: str) -> str:
    """Text that is not ours to word: what a person typed, or a sentence that an earlier release stored."""
    return text


def encode(content: Message) -> str:
    if content.code == VERBATIM and not content.params["text"].startswith(_STORED_START):
        return str(content.params["text"])
    stored = {"code": content.code, "params": content.params}
    return json.dumps(stored, ensure_ascii=False, separators=(",", ":"))


def decode(stored: str) -> Message:
    if stored.startswith(_STORED_START):
        with suppress(ValueError, TypeError):
            if (content := Message(**json.loads(stored))).code in _wordings:
                return content
    return verbatim(stored)


@cache
def _checked_wording(code: str) -> Callable[..., str]:
    return validate_call(_wordings[code])
