"""Shows an error in the form that its caller can use: a page, a line of text, or problem details."""

import logging
from http import HTTPStatus

import sqlalchemy as sa
from flask import Flask, Response, jsonify, make_response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, default_exceptions

from dashboard.accounts.throttle import Throttled
from dashboard.core import db_errors
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.i18n import _, lazy_gettext, number
from dashboard.core.transactions import stop_reading
from dashboard.entrypoints.web import forms, htmx
from dashboard.entrypoints.web.access import local_path
from dashboard.mirror.events.models import HOOKS_PATH
from dashboard.providers.errors import ProviderError

STATUSES = {BadInput: 400, NotFound: 404, Throttled: 429, ProviderError: 502, UserError: 409}
HEADINGS = {
    400: lazy_gettext("That could not be read"),
    403: lazy_gettext("You do not have permission"),
    404: lazy_gettext("Page not found"),
    409: lazy_gettext("That cannot be done"),
    413: lazy_gettext("That is too large"),
    429: lazy_gettext("Too many requests"),
    500: lazy_gettext("Something went wrong"),
    502: lazy_gettext("The request to the provider failed"),
}
WORDING = {
    404: lazy_gettext("There is no such page."),
    405: lazy_gettext("This address does not take that kind of request."),
    500: lazy_gettext(
        "Hookwatch failed, and its log has the details. Check the audit log before you repeat an action."
    ),
}
NOT_ALLOWED = lazy_gettext("You do not have access to this page.")
UNREADABLE = lazy_gettext("Hookwatch could not read the request. Reload the page, and try again.")
DATABASE_DOWN = lazy_gettext("Hookwatch cannot use its database. It may be down, or its disk full.")

log = logging.getLogger(__name__)


def init_app(app: Flask) -> None:
    app.register_error_handler(UserError, _refused)
    app.register_error_handler(CSRFError, _form_expired)
    app.register_error_handler(HTTPException, _http_error)
    for failure in db_errors.FAILURES:
        app.register_error_handler(failure, _database_failed)


def _refused(refusal: UserError) -> ResponseReturnValue:
    stop_reading()
    if page := _page_of_form():
        forms.hand_back(refusal)
        return redirect(page, 303)
    return _show(_status_of(refusal), str(refusal))


def _form_expired(_error: CSRFError) -> ResponseReturnValue:
    """Ask for the form again. Nothing that was typed is kept, since it may not be the reader's."""
    if page := _page_of_form():
        forms.hand_over(refusal=_("The form has expired, and nothing was done. Try again."))
        return redirect(page, 303)
    return _show(400, _("The form has expired, and nothing was done. Reload the page, and try again."))


def _page_of_form() -> str | None:
    """The page that a browser's form was sent from. None for any other request."""
    if request.method != "POST" or htmx.is_htmx() or for_a_program():
        return None
    posts_to_itself = request.url_rule and "GET" in (request.url_rule.methods or ())
    page = request.url if posts_to_itself else request.referrer
    return local_path(page) if page else None


def _http_error(error: HTTPException) -> Response:
    stop_reading()
    status = error.code or 500
    message = str(WORDING.get(status, error.description or ""))
    if status not in WORDING and not for_a_program() and _in_werkzeugs_words(error):
        message = str(NOT_ALLOWED if status in (401, 403) else UNREADABLE)
    if isinstance(error, RequestEntityTooLarge):
        message = _(
            "The request is over the limit of %(size)s MB.",
            size=number((request.max_content_length or 0) / 1e6),
        )
    response = _show(status, message)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _in_werkzeugs_words(error: HTTPException) -> bool:
    """They are only in English."""
    stock = default_exceptions.get(error.code or 500)
    return stock is not None and error.description == stock.description


def _database_failed(error: sa.exc.SQLAlchemyError) -> Response:
    """Answer with text, since the navigation of a page needs the database too."""
    log.error("%s", db_errors.explain(error))
    return _show(503, str(db_errors.disk_trouble(error) or DATABASE_DOWN), as_page=False)


def _show(status: int, message: str, *, as_page: bool = True) -> Response:
    if for_a_program():
        response = jsonify(type="about:blank", title=HTTPStatus(status).phrase, status=status, detail=message)
        response.status_code, response.content_type = status, "application/problem+json"
        return response
    if htmx.is_htmx() or not as_page:
        return Response(message, status, mimetype="text/plain")
    heading = str(HEADINGS.get(status, HEADINGS[409]))
    return make_response(
        render_template("error.html", status=status, heading=heading, message=message), status
    )


def for_a_program() -> bool:
    return request.path.startswith(("/api/", "/metrics", f"{HOOKS_PATH}/")) or bool(
        request.authorization and request.authorization.token
    )


def _status_of(refusal: UserError) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))
