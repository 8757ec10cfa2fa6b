"""Writes files so that a crash or a full disk leaves the whole file, or none."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from dashboard.core import clock
from dashboard.core.errors import UserError

DRAFTS = ".hookwatch-"
IN_USE = "in-use.lock"


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty, private file on the same disk. It is deleted unless it is published, after a kill by the next draft."""
    try:
        _remove_abandoned_drafts(path.parent)
        with (
            tempfile.TemporaryDirectory(prefix=DRAFTS, dir=path.parent, ignore_cleanup_errors=True) as folder,
            Path(folder, f"{IN_USE}.new").open("w") as lock,
        ):
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path(lock.name).rename(Path(folder, IN_USE))  # Only now, or another could find it unlocked.
            (draft := Path(folder, path.name)).touch(mode=0o600)
            yield draft
    except OSError as error:
        raise UserError(f"Cannot write {path} ({error.strerror}).") from None


def publish(draft: Path, path: Path) -> None:
    _flush(draft)
    draft.replace(path)
    _flush(path.parent)


def copy(source: Path, target: Path) -> None:
    with draft_of(target) as draft:
        shutil.copyfile(source, draft)
        publish(draft, target)


def name_when_replaced(path: Path) -> Path:
    stem = f"{path.name}.replaced-{clock.now():%Y%m%dT%H%M%SZ}"
    names = (path.with_name(f"{stem}.{number}" if number else stem) for number in count())
    return next(name for name in names if not name.exists())


def _remove_abandoned_drafts(folder: Path) -> None:
    for path in list(folder.glob(f"{DRAFTS}*/{IN_USE}")):
        with suppress(OSError), path.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
