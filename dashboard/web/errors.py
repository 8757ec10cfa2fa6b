"""Shows an error in the form that its caller can use: a page, a line of text, or problem details."""

import logging
from http import HTTPStatus

import sqlalchemy as sa
from flask import Flask, Response, flash, jsonify, make_response, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from dashboard.accounts.passwords import Throttled
from dashboard.core import outages
from dashboard.core.database import db
from dashboard.core.errors import BadInput, NotFound, Refusal
from dashboard.providers.errors import ProviderError
from dashboard.web import htmx
from dashboard.web.replies import go_back

STATUSES = {BadInput: 400, NotFound: 404, Throttled: 429, ProviderError: 502, Refusal: 409}
HEADINGS = {
    400: "That could not be read",
    403: "You may not do that",
    404: "Nothing is here",
    409: "That cannot be done",
    500: "Something went wrong",
}
WORDING = {
    404: "There is no such page.",
    500: "Hookwatch failed, and its log has the details. Check the audit log before you repeat an action.",
}
DATABASE_DOWN = "Hookwatch cannot use its database. It may be down, or its disk full."

log = logging.getLogger(__name__)


def init_app(app: Flask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(HTTPException, _http_error)
    for failure in outages.FAILURES:
        app.register_error_handler(failure, _database_failed)


def form_again(template: str, refusal: Refusal, **context: object) -> ResponseReturnValue:
    """The form with its error, and with what was typed still in it."""
    db.session.rollback()
    return render_template(template, error=str(refusal), **context), _status_of(refusal)


def _refused(refusal: Refusal) -> ResponseReturnValue:
    db.session.rollback()
    if request.method == "POST" and request.referrer and not (htmx.is_htmx() or _for_a_program()):
        flash(str(refusal), "error")
        return go_back()
    return _show(_status_of(refusal), str(refusal))


def _http_error(error: HTTPException) -> Response:
    db.session.rollback()
    status = error.code or 500
    message = WORDING.get(status, error.description or "")
    if isinstance(error, CSRFError):
        message = "The form has expired, and nothing was done. Reload the page, and try again."
    elif isinstance(error, RequestEntityTooLarge):
        message = f"The request is over the limit of {(request.max_content_length or 0) / 1e6:g} MB."
    response = _show(status, message)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _database_failed(error: sa.exc.SQLAlchemyError) -> Response:
    """As text, since the navigation of a page needs the database too."""
    log.error("%s", outages.explain(error))
    return _show(503, outages.disk_trouble(error) or DATABASE_DOWN, as_page=False)


def _show(status: int, message: str, *, as_page: bool = True) -> Response:
    title = HTTPStatus(status).phrase
    if _for_a_program():
        response = jsonify(type="about:blank", title=title, status=status, detail=message)
        response.status_code, response.content_type = status, "application/problem+json"
        return response
    if htmx.is_htmx() or not as_page:
        return Response(message, status, mimetype="text/plain")
    heading = HEADINGS.get(status, title.capitalize())
    return make_response(
        render_template("error.html", status=status, heading=heading, message=message), status
    )


def _for_a_program() -> bool:
    return request.path.startswith(("/api/", "/metrics", "/hooks/")) or bool(
        request.authorization and request.authorization.token
    )


def _status_of(refusal: Refusal) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))
