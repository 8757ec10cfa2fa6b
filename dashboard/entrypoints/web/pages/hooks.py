"""Where a provider posts to a capture endpoint. It is public: the signature is its only credential."""

from typing import cast

from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import RequestEntityTooLarge

from dashboard.core.encryption import WrongKey
from dashboard.mirror.events import receiving
from dashboard.mirror.events.models import HOOKS_PATH
from dashboard.providers.signatures import Unverified
from dashboard.providers.transport import Headers

blueprint = Blueprint("hooks", __name__, url_prefix=HOOKS_PATH)

STATUSES = {Unverified: 401, receiving.TurnedOff: 410, receiving.TooLarge: 413, receiving.NoSecretYet: 503}


@blueprint.post("/<token>")
def receive(token: str) -> Response:
    try:
        receiving.receive(token, cast(Headers, request.headers), _body())
    except WrongKey:
        abort(503, "Hookwatch cannot read its secret.")
    except tuple(STATUSES) as refusal:
        abort(next(status for kind, status in STATUSES.items() if isinstance(refusal, kind)), str(refusal))
    return Response(status=200)


def _body() -> bytes | None:
    """A chunked body is cut off at the limit without an error, so the limit is set one byte higher."""
    request.max_content_length = receiving.MAX_BODY + 1
    try:
        body = request.get_data(cache=False)
    except RequestEntityTooLarge:
        return None
    return body if len(body) <= receiving.MAX_BODY else None
