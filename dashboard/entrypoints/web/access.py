"""Who may open what. A route that is not on the public list, and names no role, is closed to everyone."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

import flask_login
from flask import Flask, abort, current_app, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from dashboard.accounts import holds, sessions, tokens
from dashboard.accounts.models import Role, User
from dashboard.accounts.sessions import Device
from dashboard.core import clock
from dashboard.core.i18n import _
from dashboard.entrypoints.web import htmx

F = TypeVar("F", bound=Callable[..., Any])

PAYLOAD_ROLE = Role.SUPPORT
PUBLIC = frozenset(
    {"static", "probes.healthz", "probes.readyz", "hooks.receive"}
    | {"auth.login", "auth.welcome", "second_factor.at_sign_in", "sso.start", "sso.callback"}
)


class AuthMethod(Flag):
    SESSION = auto()
    TOKEN = auto()


@dataclass(frozen=True)
class AccessRule:
    role: Role
    auth: AuthMethod
    max_bytes: int | None


@dataclass
class SignedIn(flask_login.UserMixin):  # type: ignore[misc]
    id: str
    """The session's token."""
    user: User


def requires(
    role: Role, auth: AuthMethod = AuthMethod.SESSION, *, max_bytes: int | None = None
) -> Callable[[F], F]:
    """Open a view to a role and those above it. `max_bytes` raises the limit on their requests' size."""

    def mark(view: F) -> F:
        view.rule = AccessRule(role, auth, max_bytes)  # type: ignore[attr-defined]
        return view

    return mark


def rule_of(endpoint: str | None) -> AccessRule | None:
    return getattr(current_app.view_functions.get(endpoint or ""), "rule", None)


def init_app(app: Flask) -> None:
    manager = flask_login.LoginManager(app)
    manager.session_protection = None
    manager.user_loader(lambda token: SignedIn(token, user) if (user := sessions.user_of(token)) else None)
    app.before_request(_guard)


def signed_in() -> SignedIn | None:
    visitor = flask_login.current_user._get_current_object()
    return visitor if isinstance(visitor, SignedIn) else None


def user() -> User:
    return (signed_in() or abort(401)).user


def session_token() -> str:
    return (signed_in() or abort(401)).id


def actor() -> str:
    """The name that the audit log knows the caller by."""
    return cast(str, g.actor)


def may(role: Role | str) -> bool:
    visitor = signed_in()
    return visitor is not None and visitor.user.role.covers(Role(role))


def may_open(view: str) -> bool:
    rule = rule_of(view)
    return rule is not None and may(rule.role)


def caller_is(role: Role) -> bool:
    """Whether the caller has a role, by session or by token."""
    return cast(Role, g.role).covers(role)


def reads_payloads() -> bool:
    """Whether the caller may see, or search by, anything that comes from a payload."""
    return caller_is(PAYLOAD_ROLE) if "role" in g else may(PAYLOAD_ROLE)  # An unknown path has no guard.


def device() -> Device:
    return Device(request.remote_addr or "?", request.user_agent.string)


def enter(token: str, destination: str) -> str:
    """Give the browser a session, and return the page to go to. A pending one needs its second factor first."""
    session.clear()
    if found := sessions.user_of(token):
        session.permanent = True
        flask_login.login_user(SignedIn(token, found))
        return destination
    session["pending"] = token
    return url_for("second_factor.at_sign_in", next=None if destination == local_path(None) else destination)


def pending_token() -> str:
    return str(session.get("pending", ""))


def leave() -> None:
    flask_login.logout_user()
    session.clear()


def local_path(url: str | None) -> str:
    """The path and query of a URL, or else the overview's, so that no redirect can lead out of Hookwatch."""
    home = f"{request.script_root}/"
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return home
    path = "/" + parts.path.lstrip("/\\")
    return path + (f"?{parts.query}" if parts.query else "") if path.startswith(home) else home


def _guard() -> ResponseReturnValue | None:
    if request.endpoint in PUBLIC or request.routing_exception:
        return None
    rule = rule_of(request.endpoint) or abort(403)
    if AuthMethod.TOKEN in rule.auth and (request.authorization or AuthMethod.SESSION not in rule.auth):
        g.actor, role = _by_token()
    elif visitor := signed_in():
        g.actor, role = visitor.user.email, visitor.user.role
    else:
        return _to_sign_in()
    g.role = role
    if not role.covers(rule.role):
        abort(
            403,
            _(
                "That needs the %(needed)s role, and yours is %(own)s.",
                needed=rule.role.label,
                own=role.label,
            ),
        )
    if rule.max_bytes:
        request.max_content_length = request.max_form_memory_size = rule.max_bytes
    return None


def _by_token() -> tuple[str, Role]:
    given = request.authorization
    token = (
        tokens.authenticate(given.token.strip()) if given and given.type == "bearer" and given.token else None
    )
    if token is None:
        raise Unauthorized(
            "Send a valid API token as “Authorization: Bearer …”.", None, WWWAuthenticate("bearer")
        )
    if token.expires_at and token.has_expired:
        raise Unauthorized(
            f"The API token expired at {clock.in_utc(token.expires_at)}. An admin can create a new one.",
            None,
            WWWAuthenticate("bearer", {"error": "invalid_token"}),
        )
    if holds.is_held(token):
        abort(403, str(holds.WAITING))
    return token.actor, token.role


def _to_sign_in() -> ResponseReturnValue:
    if htmx.is_htmx():
        return htmx.redirect(url_for("auth.login", next=local_path(htmx.current_url())), 401)
    back = local_path(request.url if request.method == "GET" else request.referrer)
    return redirect(url_for("auth.login", next=None if back == local_path(None) else back), 303)
