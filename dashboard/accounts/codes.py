"""The codes of the second factor: those of an authenticator app (TOTP), and recovery codes. Each works once.

Every function that writes works within its caller's transaction.
"""

import re
import secrets
import unicodedata

import pyotp
import sqlalchemy as sa

from dashboard.accounts import throttle
from dashboard.accounts.models import RecoveryCode, Session, User
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import fingerprint, is_lost, unseal
from dashboard.core.i18n import _

STEP_SECONDS = 30
DRIFT = 1
"""How many steps a phone's clock may be off by."""
RECOVERY_CODES = 10
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_LOOK_ALIKES = str.maketrans("oil", "011")


def count_try(user: User) -> None:
    """Whoever guesses codes has the password, so the strict limit holds from every address together.

    These tries have a name of their own, which a right password does not clear.
    """
    name = _tries_of(user)
    throttle.count_try(name, name, _("Too many wrong codes. Try again in 15 minutes."))


def forget_tries(user: User) -> None:
    throttle.forget_tries(_tries_of(user))


def step_of(secret: str, typed: str) -> int | None:
    """The time step whose code was typed, if it is near enough to now."""
    now, app = _current_step(), pyotp.HOTP(secret)
    steps = range(now + DRIFT, now - DRIFT - 1, -1)
    return next((step for step in steps if app.verify(_plain(typed), counter=step)), None)


def spend_app_code(user: User, typed: str) -> bool:
    """Of two requests with one code, only one changes the row."""
    step = step_of(unseal(user.totp_secret), typed) if user.totp_secret else None
    if step is None:
        return False
    unused = sa.update(User).where(User.id == user.id, User.totp_step < step)
    return bool(changed_rows(unused.values(totp_step=step)))


def spend_recovery_code(user: User, typed: str) -> bool:
    code = sa.delete(RecoveryCode).filter_by(user_id=user.id, fingerprint=fingerprint(_plain(typed)))
    return bool(changed_rows(code))


def issue_recovery_codes(user: User) -> list[str]:
    """Replace the user's recovery codes. Each has 80 random bits, so a plain hash protects it."""
    changed_rows(sa.delete(RecoveryCode).filter_by(user_id=user.id))
    fresh = ["-".join(_group() for _each in range(4)) for _code in range(RECOVERY_CODES)]
    db.session.add_all(RecoveryCode(fingerprint=fingerprint(_plain(each)), user_id=user.id) for each in fresh)
    return fresh


def recovery_marks(user: User) -> list[str]:
    """A short value for each code that is left, which says nothing about it."""
    stored = db.session.scalars(sa.select(RecoveryCode.fingerprint).filter_by(user_id=user.id))
    return sorted(fingerprint(each)[:6] for each in stored)


def clear(user: User) -> None:
    """Remove the second factor. A session that waited for its code ends, or it could set up one of its own."""
    changed_rows(sa.delete(Session).filter_by(user_id=user.id, pending=True))
    user.second_factor_since = user.totp_secret = user.totp_step = None
    changed_rows(sa.delete(RecoveryCode).filter_by(user_id=user.id))
    forget_tries(user)


def doubt_after_restore() -> None:
    """A backup does not know which codes have been used since, so none that exists by now may work."""
    changed_rows(sa.delete(RecoveryCode))
    enrolled = sa.update(User).where(User.second_factor_since.is_not(None))
    changed_rows(enrolled.values(totp_step=_current_step() + DRIFT))


def forget_lost_secrets() -> None:
    """The second factor stays on, so a lost key opens no account to its password alone. Recovery codes still work."""
    changed_rows(sa.update(Session).values(new_totp_secret=None))
    for user in db.session.scalars(sa.select(User)).all():
        if is_lost(user.totp_secret):
            user.totp_secret = None


def _tries_of(user: User) -> str:
    """In capitals, which no email has by the time that it is counted."""
    return f"SECOND FACTOR {user.id}"


def _current_step() -> int:
    return int(clock.now().timestamp()) // STEP_SECONDS


def _group() -> str:
    return "".join(secrets.choice(_ALPHABET) for _each in range(4))


def _plain(typed: str) -> str:
    """Without the spaces, dashes, capitals and look-alike letters that people type or paste."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", typed).lower()).translate(_LOOK_ALIKES)
