"""Puts a version in the URL of each static file, so that browsers can keep it.

The version is a folder and not a query, because a script's imports inherit only the folder.
"""

import re
from functools import cache
from hashlib import sha256
from typing import Any

from flask import Flask

from dashboard.core import assets


def init_app(app: Flask) -> None:
    app.url_defaults(_add_version)
    app.url_value_preprocessor(_remove_version)


def _add_version(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        values["filename"] = f"{_version()}/{values['filename']}"


def _remove_version(endpoint: str | None, values: dict[str, Any] | None) -> None:
    if endpoint == "static" and values:
        values["filename"] = re.sub(r"^[0-9a-f]{8}/", "", values["filename"])


@cache
def _version() -> str:
    files = sorted(path for path in assets.STATIC.rglob("*") if path.is_file())
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:8]
