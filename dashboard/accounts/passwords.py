"""Hashes and checks passwords."""

import threading

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from dashboard.accounts import throttle
from dashboard.accounts.models import User
from dashboard.core.database import lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _, number
from dashboard.core.transactions import stop_reading, transaction

MIN_LENGTH = 12
MAX_LENGTH = 1024

hasher = PasswordHasher()
_hashing = threading.BoundedSemaphore(4)
"""Each hash takes 64 MB, and a server has many threads."""


def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise BadInput(
            _(
                "A password has at least %(least)s characters, and at most %(most)s.",
                least=MIN_LENGTH,
                most=number(MAX_LENGTH),
            )
        )
    with _hashing:
        return hasher.hash(password)


def verify(user: User | None, password: str, *, email: str, address: str) -> bool:
    """Check a password, in transactions of its own."""
    throttle.count_try(email, address, _("Too many wrong passwords. Try again in 15 minutes."))
    password_hash = user.password_hash if user else None
    stop_reading()
    if not _matches(password_hash, password):
        return False
    with transaction():
        throttle.forget_tries(email, address=address)
    return True


def lock_unchanged(user: User, checked_hash: str | None) -> None:
    """A check is slow, and a thief who keeps trying must not outlast a reset. Within the caller's transaction."""
    lock(User, user.id)
    if user.password_hash != checked_hash:
        raise UserError(_("The password has just been changed or reset."))


def _matches(password_hash: str | None, password: str) -> bool:
    with _hashing:
        if password_hash is None:
            hasher.hash(password)  # Takes as long as a check, so the time does not say who has an account.
            return False
        try:
            return hasher.verify(password_hash, password)
        except VerificationError:
            return False
