"""Remembers the requests that came with an idempotency key, so that a retry acts once.

A row is named, signed and encrypted with the caller's token, which is stored nowhere. So the database gives away
neither a password in a request nor a secret in an answer, and a change of the secret key leaves the rows readable.
"""

import hmac
import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core import clock
from dashboard.core.database import Model, changed_rows, db, upsert
from dashboard.core.encryption import cipher
from dashboard.core.transactions import transaction

LIFETIME = timedelta(hours=24)
SECRET_LIFETIME = timedelta(minutes=10)
"""Of an answer that holds a secret. Its key stays used for the whole `LIFETIME`."""
LONGEST_REQUEST = timedelta(minutes=5)
"""A request that has not answered by then is taken to have died."""


class KeyUse(StrEnum):
    """What became of the request that first came with a key."""

    REPLAYED = "replayed"
    RUNNING = "running"
    INTERRUPTED = "interrupted"
    FORGOTTEN = "forgotten"
    """It was answered with a secret, which is no longer kept."""
    MISMATCH = "mismatch"


class StoredAnswer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str


class EarlierRequest(NamedTuple):
    use: KeyUse
    answer: StoredAnswer | None = None


class UsedKey(Model):
    __tablename__ = "idempotency_keys"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    request_digest: Mapped[str]
    claimed_at: Mapped[datetime] = mapped_column(index=True)
    ended_at: Mapped[datetime | None]
    answer: Mapped[str | None]
    answer_expires_at: Mapped[datetime | None] = mapped_column(index=True)
    """None unless it was answered."""


@dataclass(frozen=True)
class IdempotencyKey:
    token: str = field(repr=False)
    text: str

    @transaction()
    def claim(self, request: bytes) -> EarlierRequest | None:
        """Take the key for this request, or else say what became of the one that has it."""
        digest, now = self._sign(request), clock.now()
        changed_rows(self._deletion.where(UsedKey.claimed_at <= now - LIFETIME))
        row = upsert(UsedKey).values(fingerprint=self._fingerprint, request_digest=digest, claimed_at=now)
        if changed_rows(row.on_conflict_do_nothing()):
            return None
        used = db.session.get(UsedKey, self._fingerprint)
        if used is None:  # It was released just now, so the next try can have it.
            return EarlierRequest(KeyUse.RUNNING)
        return self._recall(used) if used.request_digest == digest else EarlierRequest(KeyUse.MISMATCH)

    @transaction()
    def keep(self, answer: StoredAnswer, *, holds_secret: bool) -> None:
        sealed = cipher(self.token).encrypt(json.dumps(answer).encode()).decode()
        until = clock.now() + (SECRET_LIFETIME if holds_secret else LIFETIME)
        changed_rows(self._ending.values(answer=sealed, answer_expires_at=until))

    @transaction()
    def mark_interrupted(self) -> None:
        changed_rows(self._ending)

    @transaction()
    def release(self) -> None:
        """For a request that did nothing."""
        changed_rows(self._deletion)

    def _recall(self, used: UsedKey) -> EarlierRequest:
        if used.answer_expires_at is None:
            dead = used.ended_at or clock.now() > used.claimed_at + LONGEST_REQUEST
            return EarlierRequest(KeyUse.INTERRUPTED if dead else KeyUse.RUNNING)
        if used.answer is None or used.answer_expires_at <= clock.now():
            return EarlierRequest(KeyUse.FORGOTTEN)
        return EarlierRequest(
            KeyUse.REPLAYED, StoredAnswer(*json.loads(cipher(self.token).decrypt(used.answer)))
        )

    def _sign(self, content: bytes) -> str:
        return hmac.new(self.token.encode(), content, "sha256").hexdigest()

    @property
    def _fingerprint(self) -> str:
        return self._sign(self.text.encode())

    @property
    def _deletion(self) -> sa.Delete:
        return sa.delete(UsedKey).filter_by(fingerprint=self._fingerprint)

    @property
    def _ending(self) -> sa.Update:
        return sa.update(UsedKey).filter_by(fingerprint=self._fingerprint).values(ended_at=clock.now())


@transaction()
def drop_expired() -> None:
    changed_rows(sa.delete(UsedKey).where(UsedKey.claimed_at <= clock.now() - LIFETIME))
    overdue = sa.update(UsedKey).where(UsedKey.answer_expires_at <= clock.now(), UsedKey.answer.is_not(None))
    changed_rows(overdue.values(answer=None))
