"""Writes files so that a crash or a full disk leaves the whole file, or none."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from dashboard.core import clock
from dashboard.core.errors import Refusal


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty, private file on the same disk. It is deleted unless it is published."""
    try:
        with tempfile.TemporaryDirectory(prefix=".hookwatch-", dir=path.parent) as folder:
            (draft := Path(folder, path.name)).touch(mode=0o600)
            yield draft
    except OSError as error:
        raise Refusal(f"Cannot write {path} ({error.strerror}).") from None


def publish(draft: Path, path: Path) -> None:
    _flush(draft)
    draft.replace(path)
    _flush(path.parent)


def name_when_replaced(path: Path) -> Path:
    stem = f"{path.name}.replaced-{clock.now():%Y%m%dT%H%M%SZ}"
    names = (path.with_name(f"{stem}.{number}" if number else stem) for number in count())
    return next(name for name in names if not name.exists())


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
