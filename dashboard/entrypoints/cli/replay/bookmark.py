"""Remembers how far `--follow` has got, so that it can go on after a restart."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import platformdirs
from pydantic import BaseModel, ValidationError

from dashboard.core import files
from dashboard.core.errors import UserError


class Bookmark(BaseModel):
    """It holds ids and times: no payload, and no secret."""

    since: datetime
    sent: dict[str, datetime] = {}
    """The keys of the events from `since` on that have been sent, with the times of their arrival."""
    sending: str | None = None
    """The id of an event whose answer has not come."""

    def move_to(self, since: datetime) -> None:
        self.since = since
        self.sent = {key: at for key, at in self.sent.items() if at >= since}


class BookmarkFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Bookmark | None:
        try:
            return Bookmark.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            raise UserError(f"{self._path} cannot be read. Start again with --from-now.") from None

    def write(self, bookmark: Bookmark) -> None:
        with files.draft_of(self._path) as draft:
            draft.write_text(bookmark.model_dump_json())
            files.publish(draft, self._path)


@contextmanager
def bookmark_file(*names: str) -> Iterator[BookmarkFile]:
    """The one file for these names, which one process may have at a time."""
    folder, stem = platformdirs.user_state_path("hookwatch"), sha256(repr(names).encode()).hexdigest()[:16]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / f"follow-{stem}.lock").open("w")
    except OSError as error:
        raise UserError(f"Cannot write to {folder} ({error.strerror}).") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                "Another `hookwatch replay --follow` is already sending these events there."
            ) from None
        yield BookmarkFile(folder / f"follow-{stem}.json")
