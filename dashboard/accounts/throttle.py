"""Slows down the guessing of passwords and codes."""

from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts.models import PasswordTry
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import UserError
from dashboard.core.transactions import transaction

WINDOW = timedelta(minutes=15)
TRIES_PER_PAIR = 5
"""For one email from one address. The wider limit is high, so that locking a colleague out is not easy."""
TRIES_PER_EMAIL_OR_ADDRESS = 50


class Throttled(UserError):
    """There have been too many wrong passwords or codes."""


def count_try(email: str, address: str, refusal: str) -> None:
    """Count a try before it is checked, so that parallel guesses cannot slip under the limit."""
    email = fingerprint(email)
    with transaction():
        recent = PasswordTry.at.between(clock.now() - WINDOW, clock.horizon())
        db.session.execute(sa.delete(PasswordTry).where(~recent))
        db.session.add(this_try := PasswordTry(email=email, address=address, at=clock.now()))
        db.session.flush()
        try_id = this_try.id
    if (
        _tries(email=email, address=address) > TRIES_PER_PAIR
        or max(_tries(email=email), _tries(address=address)) > TRIES_PER_EMAIL_OR_ADDRESS
    ):
        with transaction():
            db.session.execute(sa.delete(PasswordTry).filter_by(id=try_id))
        raise Throttled(refusal)


def forget_tries(email: str, **only: str) -> None:
    """Within the caller's transaction. `address=` limits it to one address."""
    db.session.execute(sa.delete(PasswordTry).filter_by(email=fingerprint(email), **only))


def _tries(**by: str) -> int:
    return db.session.scalar(sa.select(sa.func.count(PasswordTry.id)).filter_by(**by)) or 0
