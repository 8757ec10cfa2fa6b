"""Streams the rows of a JSON array, however long it is."""

import re
from collections.abc import Iterator
from typing import Any

import ijson
import requests
import urllib3
from pydantic_core import from_json

from dashboard.providers import messages
from dashboard.providers.errors import Unanswered

MAX_ROW_BYTES = 16_000_000
CHUNK_BYTES = 2**16

_BETWEEN_ROWS = b'},{"'
_SURROGATE = re.compile(rb"\\u[dD]")
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def repair_json(json: bytes) -> bytes:
    """Replace broken characters. An error may quote a reply that was cut in mid-character, and must not end a list."""
    if b"\\" in json and _SURROGATE.search(json):
        json = _ESCAPES.sub(lambda match: b"?" if match[1] else match[0], json)
    return json if json.isascii() else json.decode(errors="replace").encode()


class JsonArray:
    """Whole rows are cut from the stream and parsed many at once, which is three times as fast as ijson.

    ijson takes over wherever that stops: at the last row, at a fault, or at a layout with no such cut.
    """

    def __init__(self, response: requests.Response, sender: str) -> None:
        self.response = response
        self.sender = sender
        self.opened = False
        self.row_bytes = 0
        self.unparsed = b""
        """The array, less the rows that have been parsed."""
        self.failure: urllib3.exceptions.HTTPError | None = None

    def __iter__(self) -> Iterator[Any]:
        try:
            while rows := self._whole_rows():
                self.row_bytes = 0
                yield from rows
            for row in ijson.items(self, "item"):
                self.row_bytes = 0
                yield row
        except (ijson.JSONError, urllib3.exceptions.HTTPError):
            raise Unanswered(messages.list_cut_off(self.sender)) from None

    def read(self, size: int) -> bytes:
        """For ijson. It gets whatever has arrived before any failure, so that a list which is cut keeps its rows."""
        if self.unparsed or not size:
            chunk, self.unparsed = self.unparsed[:size], self.unparsed[size:]
            return chunk
        if self.failure:
            raise self.failure
        return self._next_chunk()

    def _whole_rows(self) -> list[Any]:
        """A cut that is not between two rows of the array leaves no valid JSON before it."""
        try:
            while (cut := self.unparsed.rfind(_BETWEEN_ROWS)) < 0:
                if len(self.unparsed) > CHUNK_BYTES or not (chunk := self._next_chunk()):
                    return []
                self.unparsed += chunk
            rows: list[Any] = from_json(self.unparsed[:cut] + b"}]", allow_inf_nan=False)
        except urllib3.exceptions.HTTPError as failure:
            self.failure = failure
            return []
        except ValueError:
            return []
        self.unparsed = b"[" + self.unparsed[cut + len(b"},") :]
        return rows

    def _next_chunk(self) -> bytes:
        chunk = self._receive()
        while (b"\\" in chunk[-11:] or not chunk[-1:].isascii()) and (more := self._receive()):
            chunk += more  # It must not end inside a character, or a pair of escapes.
        if not self.opened and chunk.strip():
            self.opened = chunk.lstrip().startswith(b"[")
            if not self.opened:  # Any other JSON has no rows either, and would pass for an empty list.
                raise Unanswered(messages.not_a_list(self.sender))
        return repair_json(chunk)

    def _receive(self) -> bytes:
        chunk: bytes = self.response.raw.read1(CHUNK_BYTES, decode_content=True)
        self.row_bytes += len(chunk)
        if self.row_bytes > MAX_ROW_BYTES:
            raise Unanswered(messages.row_too_large(self.sender, MAX_ROW_BYTES // 10**6))
        return chunk
