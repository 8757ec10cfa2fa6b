"""Speaks OpenID Connect with the identity provider: the code flow, with PKCE, a state and a nonce.

The provider is asked only while someone signs in, and nothing of it is kept, so its trouble stops nothing else.
"""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, Self

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oidc.core import CodeIDToken
from joserfc import jws, jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from pydantic import BaseModel

from dashboard import settings
from dashboard.core import clock
from dashboard.core.addresses import is_loopback
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.text import clip, one_line
from dashboard.core.transactions import stop_reading

TIMEOUT_SECONDS = 10
LEEWAY_SECONDS = 120
ATTEMPT_LIFETIME = timedelta(minutes=15)
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]

log = logging.getLogger(__name__)


class IdentityProviderError(UserError):
    """The identity provider is down, or does not answer as one."""


class BadIdToken(BadInput):
    """The provider gave an ID token that does not prove who is signing in."""


class SignOnAttempt(BaseModel):
    """What ties the provider's answer to the browser that asked for it."""

    state: str
    nonce: str
    verifier: str
    expires_at: datetime

    @classmethod
    def new(cls) -> Self:
        state, nonce, verifier = (secrets.token_urlsafe(32) for _each in range(3))
        return cls(state=state, nonce=nonce, verifier=verifier, expires_at=clock.now() + ATTEMPT_LIFETIME)


class Identity(BaseModel):
    """Who the provider says that someone is."""

    issuer: str
    subject: str
    email: str
    email_verified: bool
    groups: frozenset[str]


class Discovery(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = []
    scopes_supported: list[str] | None = None

    @property
    def usual_scopes(self) -> str:
        """Some providers send groups only for that scope, and others refuse a scope that they do not know."""
        return "openid email profile" + (" groups" if "groups" in (self.scopes_supported or ()) else "")


def authorization_url(attempt: SignOnAttempt, redirect_uri: str) -> str:
    with _client(redirect_uri) as (client, provider):
        url, _state = client.create_authorization_url(
            provider.authorization_endpoint,
            state=attempt.state,
            scope=settings.current().oidc_scopes or provider.usual_scopes,
            code_verifier=attempt.verifier,
            nonce=attempt.nonce,
        )
    return str(url)


def identify(attempt: SignOnAttempt, answer: Mapping[str, str], redirect_uri: str) -> Identity:
    """Exchange the code in the provider's answer, which has the attempt's state, for an identity."""
    if "error" in answer or not answer.get("code"):
        raise _refused(answer.get("error"))
    config = settings.current()
    with _client(redirect_uri) as (client, provider):
        if answer.get("iss", provider.issuer) != provider.issuer:
            raise BadInput(_("The answer came from another identity provider."))
        token = client.fetch_token(
            provider.token_endpoint,
            grant_type="authorization_code",
            code=answer["code"],
            code_verifier=attempt.verifier,
        )
        keys = KeySet.import_key_set(_get(client, provider.jwks_uri, withhold_token=True))
        claims = _verified_claims(token, keys, provider.issuer, attempt.nonce)
        lacks_some = "email" not in claims or _claim(claims, config.oidc_groups_claim) is None
        if lacks_some and provider.userinfo_endpoint:
            claims = _with_user_info(claims, _get(client, provider.userinfo_endpoint))
    groups = _claim(claims, config.oidc_groups_claim)
    return Identity(
        issuer=str(config.oidc_issuer),
        subject=claims["sub"],
        email=str(claims.get("email") or claims.get("preferred_username") or "").strip().lower(),
        email_verified=bool(claims.get("email")) and claims.get("email_verified") in (True, "true"),
        groups=frozenset(
            each for each in (groups if isinstance(groups, list) else [groups]) if isinstance(each, str)
        ),
    )


@contextmanager
def _client(redirect_uri: str) -> Iterator[tuple[OAuth2Session, Discovery]]:
    stop_reading()
    config = settings.current()
    issuer, secret = str(config.oidc_issuer), config.oidc_client_secret
    client = OAuth2Session(
        config.oidc_client_id,
        secret.get_secret_value() if secret else None,
        redirect_uri=redirect_uri,
        code_challenge_method="S256",
        default_timeout=TIMEOUT_SECONDS,
        leeway=0,
    )
    client.trust_env, client.max_redirects = not is_loopback(issuer), 0
    try:
        with client:
            provider = _discover(client, issuer)
            methods = provider.token_endpoint_auth_methods_supported
            if secret and "client_secret_post" in methods and "client_secret_basic" not in methods:
                client.token_endpoint_auth_method = "client_secret_post"
            yield client, provider
    except AuthlibBaseError as error:
        raise _refused(error.error) from None
    except (requests.RequestException, JoseError, ValueError, LookupError, TypeError) as error:
        # Only its kind, since its text may quote a reply that holds a token.
        log.warning("The identity provider at %s failed: %s", issuer, type(error).__name__)
        raise IdentityProviderError(
            _("The identity provider at %(issuer)s is not answering properly. Try again soon.", issuer=issuer)
        ) from None


def _discover(client: OAuth2Session, issuer: str) -> Discovery:
    document = _get(client, f"{issuer}/.well-known/openid-configuration", withhold_token=True)
    provider = Discovery.model_validate(document)
    if provider.issuer.rstrip("/") != issuer:
        raise IdentityProviderError(
            _(
                "The identity provider calls itself %(name)s, which is not HOOKWATCH_OIDC_ISSUER.",
                name=clip(one_line(provider.issuer), 200),
            )
        )
    urls = (provider.authorization_endpoint, provider.token_endpoint, provider.jwks_uri)
    for url in filter(None, (*urls, provider.userinfo_endpoint)):
        is_local = url.startswith("http://") and is_loopback(url) and is_loopback(issuer)
        if not (url.startswith("https://") or is_local):
            raise IdentityProviderError(_("The identity provider names an address that is not https."))
    return provider


def _get(client: OAuth2Session, url: str, *, withhold_token: bool = False) -> Any:
    reply = client.request("GET", url, withhold_token=withhold_token)
    reply.raise_for_status()
    return reply.json()


def _verified_claims(token: Mapping[str, Any], keys: KeySet, issuer: str, nonce: str) -> dict[str, Any]:
    expected = {"nonce": nonce, "client_id": settings.current().oidc_client_id}
    registry = jws.JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
    registry.max_header_length = 8192  # Some providers put a certificate there.
    try:
        decoded = jwt.decode(token.get("id_token") or "", keys, registry=registry)
        claims = CodeIDToken(
            decoded.claims,
            decoded.header,
            {"iss": {"essential": True, "value": issuer}, "sub": {"essential": True, "validate": _is_name}},
            {**expected, "access_token": token.get("access_token")},
        )
        claims.validate(now=int(clock.now().timestamp()), leeway=LEEWAY_SECONDS)
    except JoseError as error:
        reason = getattr(error, "claim", None) or error.error
        raise BadIdToken(
            _("The identity provider’s ID token is not valid (%(reason)s). Start again.", reason=reason)
        ) from None
    return dict(claims)


def _is_name(_claims: object, subject: object) -> bool:
    return isinstance(subject, str) and subject.isprintable() and 0 < len(subject) <= 255


def _with_user_info(claims: dict[str, Any], info: dict[str, Any]) -> dict[str, Any]:
    """The ID token wins. Whether an email is verified is taken only from the source that gave that email."""
    if info["sub"] != claims["sub"]:
        raise BadIdToken(_("The identity provider described another user. Start again."))
    source = claims if "email" in claims else info
    return info | claims | {"email_verified": source.get("email_verified")}


def _claim(claims: dict[str, Any], name: str) -> object:
    """A claim by its name, or else by a path with dots, such as `realm_access.roles`."""
    outer, _dot, rest = name.partition(".")
    if name not in claims and isinstance(claims.get(outer), dict):
        return _claim(claims[outer], rest)
    return claims.get(name)


def _refused(code: object) -> BadInput:
    reason = clip(one_line(str(code or "no code")), 40)
    log.warning("The identity provider refused a sign-in: %s", reason)
    return BadInput(_("The identity provider did not sign you in (%(reason)s).", reason=reason))
