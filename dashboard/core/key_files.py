"""The generated secret key, as a file in the data folder. No key is ever written over."""

import secrets
from pathlib import Path

from dashboard.core import files
from dashboard.core.errors import UserError

CURRENT = "secret.key"
NEXT = "secret.key.next"
"""On disk before anything is encrypted with it, so that a crash cannot lose it."""


def read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip() or None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"Cannot read the key {path} ({error.strerror}).") from None


def generate(path: Path) -> str:
    key = secrets.token_urlsafe(48)
    with files.draft_of(path) as draft:
        draft.write_text(key + "\n")
        files.publish(draft, path)
    return key


def promote(folder: Path) -> Path | None:
    """Make the next key the current one. Returns where the old one is kept, which old backups need."""
    current, kept = folder / CURRENT, None
    if current.exists():
        files.copy(current, kept := files.name_when_replaced(current))
    files.publish(folder / NEXT, current)
    return kept
