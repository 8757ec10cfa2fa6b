"""Shows an error in the form that its caller can use: a page, a line of text, or problem details."""

import logging
from http import HTTPStatus

import sqlalchemy as sa
from flask import Flask, Response, jsonify, make_response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from dashboard.accounts.passwords import Throttled
from dashboard.core import db_errors
from dashboard.core.database import db
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.entrypoints.web import forms, htmx
from dashboard.entrypoints.web.access import local_path
from dashboard.providers.errors import ProviderError

STATUSES = {BadInput: 400, NotFound: 404, Throttled: 429, ProviderError: 502, UserError: 409}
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
EXPIRED = "The form has expired, and nothing was done."
DATABASE_DOWN = "Hookwatch cannot use its database. It may be down, or its disk full."

log = logging.getLogger(__name__)


def init_app(app: Flask) -> None:
    app.register_error_handler(UserError, _refused)
    app.register_error_handler(CSRFError, _form_expired)
    app.register_error_handler(HTTPException, _http_error)
    for failure in db_errors.FAILURES:
        app.register_error_handler(failure, _database_failed)


def _refused(refusal: UserError) -> ResponseReturnValue:
    db.session.rollback()
    if page := _page_of_form():
        forms.hand_back(refusal)
        return redirect(page, 303)
    return _show(_status_of(refusal), str(refusal))


def _form_expired(_error: CSRFError) -> ResponseReturnValue:
    """Nothing that was typed is kept, since it may not be the reader's."""
    if page := _page_of_form():
        forms.hand_over(refusal=f"{EXPIRED} Try again.")
        return redirect(page, 303)
    return _show(400, f"{EXPIRED} Reload the page, and try again.")


def _page_of_form() -> str | None:
    """The page that a browser's form was sent from. None for any other request."""
    if request.method != "POST" or htmx.is_htmx() or _for_a_program():
        return None
    posts_to_itself = request.url_rule and "GET" in (request.url_rule.methods or ())
    page = request.url if posts_to_itself else request.referrer
    return local_path(page) if page else None


def _http_error(error: HTTPException) -> Response:
    db.session.rollback()
    status = error.code or 500
    message = WORDING.get(status, error.description or "")
    if isinstance(error, RequestEntityTooLarge):
        message = f"The request is over the limit of {(request.max_content_length or 0) / 1e6:g} MB."
    response = _show(status, message)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _database_failed(error: sa.exc.SQLAlchemyError) -> Response:
    """As text, since the navigation of a page needs the database too."""
    log.error("%s", db_errors.explain(error))
    return _show(503, db_errors.disk_trouble(error) or DATABASE_DOWN, as_page=False)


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


def _status_of(refusal: UserError) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))
