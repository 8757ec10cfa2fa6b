"""Hashes and checks passwords, and slows down guessing."""

import threading
from datetime import timedelta

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from dashboard.accounts.models import PasswordTry, User
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _, number
from dashboard.core.transactions import stop_reading, transaction

MIN_LENGTH = 12
MAX_LENGTH = 1024
WINDOW = timedelta(minutes=15)
TRIES_PER_PAIR = 5
"""For one email from one address. The wider limit is high, so that locking a colleague out is not easy."""
TRIES_PER_EMAIL_OR_ADDRESS = 50

hasher = PasswordHasher()
_hashing = threading.BoundedSemaphore(4)
"""Each hash takes 64 MB, and a server has many threads."""


class Throttled(UserError):
    """There have been too many wrong passwords."""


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
    """Check a password, in transactions of its own.

    The try is counted before it is checked, so that parallel guesses cannot slip under the limit.
    """
    email = fingerprint(email)
    _count_try(email, address)
    password_hash = user.password_hash if user else None
    stop_reading()
    if not _matches(password_hash, password):
        return False
    with transaction():
        db.session.execute(sa.delete(PasswordTry).filter_by(email=email, address=address))
    return True


def forget_tries(email: str) -> None:
    db.session.execute(sa.delete(PasswordTry).filter_by(email=fingerprint(email)))


def _matches(password_hash: str | None, password: str) -> bool:
    with _hashing:
        if password_hash is None:
            hasher.hash(password)  # Takes as long as a check, so the time does not say who has an account.
            return False
        try:
            return hasher.verify(password_hash, password)
        except VerificationError:
            return False


def _count_try(email: str, address: str) -> None:
    with transaction():
        recent = PasswordTry.at.between(clock.now() - WINDOW, clock.horizon())
        db.session.execute(sa.delete(PasswordTry).where(~recent))
        db.session.add(this_try := PasswordTry(email=email, address=address, at=clock.now()))
    if (
        _tries(email=email, address=address) > TRIES_PER_PAIR
        or max(_tries(email=email), _tries(address=address)) > TRIES_PER_EMAIL_OR_ADDRESS
    ):
        with transaction():
            db.session.delete(this_try)
        raise Throttled(_("Too many wrong passwords. Try again in 15 minutes."))


def _tries(**by: str) -> int:
    return db.session.scalar(sa.select(sa.func.count(PasswordTry.id)).filter_by(**by)) or 0
