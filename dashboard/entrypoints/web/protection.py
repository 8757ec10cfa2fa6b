"""CSRF tokens, cookies, response headers and limits."""

from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from flask_wtf.csrf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix

from dashboard.accounts.sessions import LIFETIME
from dashboard.core.i18n import _
from dashboard.entrypoints.web.compression import compress
from dashboard.entrypoints.web.mounting import Mount
from dashboard.settings import Settings

MAX_REQUEST_BYTES = 1_000_000
MAX_CHOICE_BYTES = 64_000_000
"""Room for a million pasted ids."""

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def init_app(app: Flask, settings: Settings) -> None:
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
        PERMANENT_SESSION_LIFETIME=LIFETIME,
        # Cookies ignore the port, so the demo would otherwise sign its user out of the real thing.
        SESSION_COOKIE_NAME="hookwatch_demo" if app.config["SIMULATOR_URL"] else "hookwatch",
        SESSION_COOKIE_PATH=urlsplit(settings.public_url or "").path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=(settings.public_url or "").startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_SSL_STRICT=False,  # It compares with `Host`, which a proxy may rewrite.
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.before_request(_refuse_other_sites)
    CSRFProtect(app)
    app.wsgi_app = Mount(app, settings)  # type: ignore[method-assign]
    if proxies := settings.trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=proxies)  # type: ignore[method-assign]
    app.before_request(_refuse_nul)
    app.after_request(_add_headers)
    app.after_request(compress)


def _refuse_other_sites() -> None:
    """A neighbouring site can plant a cookie, and a CSRF token to match. The browser says who sent the form."""
    if request.method == "POST" and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        abort(403, _("That form came from another site, so nothing was done."))


def _refuse_nul() -> None:
    """PostgreSQL cannot even compare a text that holds one."""
    if "\x00" in request.path:
        abort(404)


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
