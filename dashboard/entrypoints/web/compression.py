"""Compresses pages and assets, since a page at night is read on a phone."""

import gzip
from functools import lru_cache

from flask import Response, request

TYPES = ("text/html", "text/css", "text/javascript", "application/json")
SMALLEST = 1000


def compress(response: Response) -> Response:
    """Never for a request from another site, which could learn a page's secrets from its size."""
    static = request.endpoint == "static"
    if (
        response.mimetype not in TYPES
        or response.status_code != 200
        or (response.content_length or 0) < SMALLEST
    ):
        return response
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"] and (static or request.headers.get("Sec-Fetch-Site") != "cross-site"):
        response.direct_passthrough = False
        response.set_data(
            _thoroughly(response.get_data()) if static else gzip.compress(response.get_data(), 1)
        )
        response.content_encoding = "gzip"
    return response


@lru_cache(maxsize=64)
def _thoroughly(asset: bytes) -> bytes:
    return gzip.compress(asset)
