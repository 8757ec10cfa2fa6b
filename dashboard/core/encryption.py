"""Encrypts what is secret at rest, with a key derived from the secret key."""

import base64
import hashlib

import sqlalchemy as sa
from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from flask import current_app

from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.messages import message


class Sealed(sa.TypeDecorator[str]):
    """Marks a column that holds the output of `seal`."""

    impl = sa.Text
    cache_ok = True


class WrongKey(UserError):
    pass


@message("encryption.another_key")
def _another_key() -> str:
    return _("A stored secret was encrypted with another key. Restart Hookwatch with the database’s key.")


def cipher(secret_key: str) -> Fernet:
    key = HKDF(SHA256(), length=32, salt=None, info=b"hookwatch secrets at rest").derive(secret_key.encode())
    return Fernet(base64.urlsafe_b64encode(key))


def seal(secret: str) -> str:
    return cipher(current_app.config["SECRET_KEY"]).encrypt(secret.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return cipher(current_app.config["SECRET_KEY"]).decrypt(sealed).decode()
    except InvalidToken:
        raise WrongKey(_another_key()) from None


def opens(secret_key: str, sealed: str) -> bool:
    try:
        cipher(secret_key).decrypt(sealed)
    except InvalidToken:
        return False
    return True


def is_lost(sealed: str | None) -> bool:
    """Whether it was encrypted with a key other than the current one."""
    return sealed is not None and not opens(current_app.config["SECRET_KEY"], sealed)


def fingerprint(token: str) -> str:
    """What is stored of a random token that Hookwatch only needs to recognise."""
    return hashlib.sha256(token.encode()).hexdigest()
