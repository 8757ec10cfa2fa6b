"""Keeps processes that use one data folder out of each other's way."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dashboard.core.errors import UserError

IN_USE = "Hookwatch is running on this database. Stop every server and worker first."


def share(folder: Path) -> IO[str]:
    """Marks the folder as in use until the file is closed. It waits for whoever has the folder to themselves."""
    lock = _lock_file(folder, "use.lock")
    fcntl.flock(lock, fcntl.LOCK_SH)
    return lock


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    with _lock_file(folder, "use.lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(IN_USE) from None
        yield


@contextmanager
def in_turn(folder: Path) -> Iterator[None]:
    """Processes that start together take turns."""
    with _lock_file(folder, "start.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _lock_file(folder: Path, name: str) -> IO[str]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return (folder / name).open("a+")
    except OSError as error:
        raise UserError(f"HOOKWATCH_DATA_DIR: cannot write to {folder} ({error.strerror}).") from None
