"""Makes a POST that comes with an `Idempotency-Key` act once, however often it is sent."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa
from flask import Response, current_app, make_response, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug.exceptions import Conflict, Gone, HTTPException, UnprocessableEntity

from dashboard.core import db_errors
from dashboard.core.database import db
from dashboard.core.errors import BadInput, UserError
from dashboard.core.idempotency import EarlierRequest, IdempotencyKey, KeyUse, StoredAnswer
from dashboard.core.transactions import reset_after_error

HEADER = "Idempotency-Key"
STATUS_HEADER = "Idempotency-Status"
KEY_PATTERN = r"^[!-~]([ -~]{0,253}[!-~])?$"
KEPT_HEADERS = ("Content-Type", "Location")
REFUSALS: dict[KeyUse, tuple[type[HTTPException], str]] = {
    KeyUse.MISMATCH: (
        UnprocessableEntity,
        "That Idempotency-Key was used for another request, so nothing was done. Give each request its own.",
    ),
    KeyUse.RUNNING: (
        Conflict,
        "The first request with that Idempotency-Key has not answered yet, so this one did nothing."
        " Send it again shortly.",
    ),
    KeyUse.INTERRUPTED: (
        Conflict,
        "The first request with that Idempotency-Key was cut short, and may have acted. This one did nothing."
        " Check the audit log before you send it with a new key.",
    ),
    KeyUse.FORGOTTEN: (
        Gone,
        "The first request with that Idempotency-Key was carried out. Its answer held a secret, and is no"
        " longer kept. This one did nothing.",
    ),
}


def once(view: Callable[[], ResponseReturnValue], *, holds_secret: bool) -> ResponseReturnValue:
    if (key := _key()) is None:
        return view()
    if earlier := key.claim(_request_as_bytes()):
        return _answer_again(earlier)
    nothing_done_yet()
    try:
        response = make_response(view())
    except (UserError, HTTPException) as refusal:
        response = _problem(refusal)
        if not db.session.info["has_committed"]:
            key.release()
            return response
    except Exception:
        with suppress(*db_errors.FAILURES):  # If so, the claim stands, and time marks it.
            reset_after_error()
            key.mark_interrupted()
        raise
    headers = {name: response.headers[name] for name in KEPT_HEADERS if name in response.headers}
    answer = StoredAnswer(response.status_code, headers, response.get_data(as_text=True))
    key.keep(answer, holds_secret=holds_secret and response.status_code < 400)
    return response


def nothing_done_yet() -> None:
    """A refusal frees its key unless something was committed. Call this after storing a mere preview."""
    db.session.info["has_committed"] = False


@sa.event.listens_for(Session, "after_commit")
def _note_commit(session: Session) -> None:
    """A call to a provider counts too, since the ledger commits its claim first."""
    session.info["has_committed"] = True


def _key() -> IdempotencyKey | None:
    """A blank key is most likely a variable that was not set, and must not pass for no key."""
    if (text := request.headers.get(HEADER)) is None:
        return None
    if not re.fullmatch(KEY_PATTERN, text := text.strip()):
        raise BadInput("An Idempotency-Key has 1 to 255 printable ASCII characters. A UUID is a good one.")
    token = request.authorization.token if request.authorization else None
    assert token, "The guard lets no call in without one."
    return IdempotencyKey(token.strip(), text)


def _request_as_bytes() -> bytes:
    """JSON's spacing and the order of its names do not make another request."""
    body = request.get_data()
    with suppress(ValueError, RecursionError):
        body = json.dumps(json.loads(body or "{}"), sort_keys=True).encode()
    return json.dumps([request.path, sorted(request.args.items(multi=True))]).encode() + body


def _answer_again(earlier: EarlierRequest) -> Response:
    if answer := earlier.answer:
        response = Response(answer.body, answer.status, answer.headers)
    else:
        kind, detail = REFUSALS[earlier.use]
        response = _problem(kind(detail))
    response.headers[STATUS_HEADER] = earlier.use
    if earlier.use is KeyUse.RUNNING:
        response.headers["Retry-After"] = "1"
    return response


def _problem(refusal: Exception) -> Response:
    return make_response(current_app.handle_user_exception(refusal))
