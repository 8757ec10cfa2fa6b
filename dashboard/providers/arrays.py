"""Streams the rows of a JSON array, however long it is."""

import re
from collections.abc import Iterator
from typing import Any

import ijson
import requests
import urllib3

from dashboard.providers import messages
from dashboard.providers.errors import Unanswered

MAX_ROW_BYTES = 16_000_000

_SURROGATE = re.compile(rb"\\u[dD]")
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def repair_json(json: bytes) -> bytes:
    """Replace broken characters. An error may quote a reply that was cut in mid-character, and must not end a list."""
    if _SURROGATE.search(json):
        json = _ESCAPES.sub(lambda match: b"?" if match[1] else match[0], json)
    return json if json.isascii() else json.decode(errors="replace").encode()


class JsonArray:
    def __init__(self, response: requests.Response, sender: str) -> None:
        self.response = response
        self.sender = sender
        self.opened = False
        self.row_bytes = 0

    def __iter__(self) -> Iterator[Any]:
        try:
            for row in ijson.items(self, "item"):
                self.row_bytes = 0
                yield row
        except (ijson.JSONError, urllib3.exceptions.HTTPError):
            raise Unanswered(messages.list_cut_off(self.sender)) from None

    def read(self, size: int) -> bytes:
        """For ijson. It hands over whatever has arrived, so that a list which is cut keeps its last rows."""
        chunk = self._receive(size) if size else b""
        while (b"\\" in chunk[-11:] or not chunk[-1:].isascii()) and (more := self._receive(size)):
            chunk += more  # It must not end inside a character, or a pair of escapes.
        if not self.opened and chunk.strip():
            self.opened = chunk.lstrip().startswith(b"[")
            if not self.opened:  # Any other JSON has no rows either, and would pass for an empty list.
                raise Unanswered(messages.not_a_list(self.sender))
        return repair_json(chunk)

    def _receive(self, size: int) -> bytes:
        chunk: bytes = self.response.raw.read1(size, decode_content=True)
        self.row_bytes += len(chunk)
        if self.row_bytes > MAX_ROW_BYTES:
            raise Unanswered(messages.row_too_large(self.sender, MAX_ROW_BYTES // 10**6))
        return chunk
